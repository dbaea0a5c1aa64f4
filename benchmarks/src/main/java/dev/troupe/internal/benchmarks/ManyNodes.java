package dev.troupe.internal.benchmarks;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** What it costs a node to belong to a large cluster of real processes. */
final class ManyNodes {
    static final String NAME = "many_nodes";
    private static final int NODES = 16;

    private ManyNodes() {}

    static void run(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes();
                Cluster cluster = Cluster.connect(nodes.add("--cpus=0"))) {
            for (int i = 1; i < NODES; i++) {
                nodes.add("--cpus=1", "--resource=n" + i + "=1");
                visit(cluster, i).get();
            }
            Usage.pause(Duration.ofMinutes(1));
            List<ProcessHandle> processes =
                    IntStream.range(0, NODES).mapToObj(nodes::process).toList();
            bench.report(
                    "many_nodes_idle_cpu",
                    bench.sample(() -> Usage.percentOfCore(bench, processes) / NODES),
                    "% of a core for each node");
            bench.duration(
                    "many_nodes_task_on_each",
                    () -> Ref.getAll(IntStream.range(1, NODES)
                            .mapToObj(i -> visit(cluster, i))
                            .toList()));
            bench.report(NAME, cluster.nodes().size(), "nodes");
        }
    }

    private static Ref<Void> visit(Cluster cluster, int node) {
        return cluster.task().resource("n" + node, 1).run(() -> {});
    }
}
