package dev.troupe;

import java.nio.file.Path;
import java.util.List;

/** Options for opening a {@link Cluster}. Immutable: each method returns a new builder. */
public interface ClusterBuilder {
    /** Names the cluster: {@code "host:port,host:port"}, or {@code "local"} for an embedded one. */
    ClusterBuilder address(String addresses);

    /** Sets what an embedded cluster offers, beside this machine's memory. A running cluster has its own resources, and ignores this. */
    ClusterBuilder resources(Resources resources);

    /** Sets the jars and folders that workers load, in place of the driver's own class path. */
    ClusterBuilder classPath(List<Path> entries);

    /** Like {@link #classPath(List)}. */
    default ClusterBuilder classPath(Path... entries) {
        return classPath(List.of(entries));
    }

    /**
     * Names a file that {@code troupe credentials export} wrote, or a {@code TROUPE_HOME}, whose credentials this driver
     * shows to a running cluster. The default is {@code TROUPE_CREDENTIALS}, or else those in this process's home.
     *
     * @throws TroupeException if there are no credentials there
     */
    ClusterBuilder credentials(Path file);

    /** Adds options, such as {@code -Xmx2g}, to every worker JVM of the job. */
    ClusterBuilder jvmOptions(String... options);

    /**
     * Has the cluster open a new job at its next use, whenever an outage has ended the last. Its builders and entities go on in that
     * job, but refs, actors and groups end with their own. This is for a service that outlives its cluster.
     */
    ClusterBuilder reconnecting();

    /**
     * Starts a job on the cluster.
     *
     * @throws ClusterUnavailableException if the cluster does not answer within ten seconds, or refuses this driver
     */
    Cluster open();
}
