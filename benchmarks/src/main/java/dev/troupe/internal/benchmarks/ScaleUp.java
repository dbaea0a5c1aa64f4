package dev.troupe.internal.benchmarks;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Times a task on a cluster that has no workers, until its demand reaches the local provider and until its result. */
final class ScaleUp {
    static final String NAME = "scale_up";
    private static final String CONFIG =
            "{idle_timeout_minutes: 0.005, provider: {type: local}, available_node_types: {small: {resources: {CPU: 2}}}}";

    private ScaleUp() {}

    static void run(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes();
                Cluster cluster = Cluster.connect(nodes.add(
                        "--config",
                        Files.writeString(nodes.state.resolve("cluster.yaml"), CONFIG)
                                .toString()))) {
            File launches = nodes.state.resolve("head/provider").toFile();
            List<double[]> samples = Stream.generate(() -> once(cluster, launches))
                    .limit(bench.repeats() + 1L)
                    .toList();
            List<double[]> warm = samples.subList(1, samples.size());
            bench.report("demand_to_provider_first", new double[] {samples.getFirst()[0]}, "s");
            bench.report(
                    "demand_to_provider",
                    warm.stream().mapToDouble(sample -> sample[0]).toArray(),
                    "s");
            bench.report("scale_up_first", new double[] {samples.getFirst()[1]}, "s");
            bench.report(
                    "scale_up", warm.stream().mapToDouble(sample -> sample[1]).toArray(), "s");
        }
    }

    private static double[] once(Cluster cluster, File launches) {
        long before = launchesIn(launches);
        long start = System.nanoTime();
        Ref<Void> result = cluster.run(() -> {});
        waitUntil(() -> launchesIn(launches) > before, 1);
        long reached = System.nanoTime();
        result.get();
        long done = System.nanoTime();
        waitUntil(() -> cluster.nodes().size() == 1, 100);
        // The node that has left is still exiting, which the next sample must not pay for.
        waitUntil(
                () -> ProcessHandle.allProcesses()
                        .noneMatch(process -> process.info()
                                .commandLine()
                                .orElse("")
                                .contains("--seed-nodes=127.0.0.1:" + Nodes.FIRST_PORT)),
                100);
        return new double[] {(reached - start) / 1e9, (done - start) / 1e9};
    }

    /** The provider makes a folder for each launch. */
    private static long launchesIn(File folder) {
        File[] launches = folder.listFiles(File::isDirectory);
        return launches == null ? 0 : launches.length;
    }

    private static void waitUntil(BooleanSupplier condition, long everyMs) {
        while (!condition.getAsBoolean()) {
            LockSupport.parkNanos(everyMs * 1_000_000);
        }
    }
}
