package dev.troupe.internal.autoscaler.provider;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** A provider that rents its machines, and makes other things for them that must be removed. It can rent the head's too. */
public interface CloudProvider extends BatchProvider {
    /** Sets this cluster apart from others that have the same name and credentials. It contacts nothing. */
    void claim() throws IOException;

    /**
     * Orders the head's machine, unless it has been ordered, and returns the id of that launch.
     *
     * @param config what {@link Catalog#complete} has given
     * @param file the text of {@code cluster.yaml}
     * @param arguments for the head's {@code troupe node}
     */
    String launchHead(ClusterConfig config, byte[] file, List<String> arguments)
            throws IOException, InterruptedException;

    /** Waits until the head's machine has an address, lets this machine reach the ports from this one on, and returns it. */
    String reachHead(int port) throws IOException, InterruptedException;

    /** Returns the {@code cluster.yaml} that the head was last given. */
    byte[] headFile() throws IOException, InterruptedException;

    /** Makes what a changed file needs, and hands it to the head. The arguments are as for {@link #launchHead}. */
    void changeHeadFile(ClusterConfig config, byte[] file) throws IOException, InterruptedException;

    /** Returns what the head has noted in its state directory of the last change, once that has come. */
    Optional<String> headVerdict() throws IOException, InterruptedException;

    /** Stops the head's machine and every other, and deletes what was made for them. It returns warnings of what is left. */
    List<String> removeAll() throws IOException, InterruptedException;

    /** Implemented by such a provider's factory. A mistake in the file is an {@link IllegalArgumentException}. */
    interface Catalog {
        /** Contacts nothing. */
        void check(ClusterConfig config);

        /** Returns whether the file describes a machine for the head. It contacts nothing. */
        boolean rentsHead(ClusterConfig config);

        /** Asks the service for what the file leaves out, such as the node types' resources. */
        ClusterConfig complete(ClusterConfig config) throws IOException;
    }
}
