package dev.troupe.internal.autoscaler.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.provider.Launch;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A batch system's commands, for this user's jobs. Each failure is an {@link IOException} in the system's own words. */
interface BatchSystem {
    /** What is to be submitted. The job must run in the folder of its log. */
    record Submission(String name, Launch launch, Path log) {}

    /** Returns its name as its users write it. */
    String title();

    /** Returns what the names of a cluster's jobs start with. The launch's id follows. */
    String prefixOf(String cluster);

    /** Throws {@link IllegalArgumentException} for a mistake in a node type's settings, or in the provider's. */
    void check(String type, Map<String, Object> nodeConfig);

    void submit(Submission job) throws IOException, InterruptedException;

    List<BatchJob> jobs() throws IOException, InterruptedException;

    /** Says how a job stands that is stuck. */
    default String explain(BatchJob job) throws IOException, InterruptedException {
        return job.state();
    }

    /** It is no error if the job has just ended. */
    void cancel(BatchJob job) throws IOException, InterruptedException;

    /** Returns the prefix for a system whose names take only letters, digits and a few signs. */
    static String plainPrefixOf(String cluster) {
        return "troupe." + URLEncoder.encode(cluster, UTF_8).replace(".", "%2E").replace('%', '+') + ".";
    }
}
