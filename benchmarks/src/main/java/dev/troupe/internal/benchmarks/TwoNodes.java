package dev.troupe.internal.benchmarks;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskBuilder;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The workloads in which all work crosses from a head with no CPUs, where the driver is, to another node. */
final class TwoNodes {
    static final String NAME = "remote";

    private TwoNodes() {}

    static void run(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes()) {
            nodes.add("--cpus", "0");
            try (Cluster cluster = Cluster.connect(nodes.add("--cpus", "2", "--resource", "far=1000"))) {
                TaskBuilder far = cluster.task().resource("far", 1);
                bench.rate(
                        "remote_tasks_async",
                        () -> OneNode.awaitBatch(() -> far.run(() -> {})),
                        OneNode.BATCH,
                        "ops/s");
                ActorHandle<OneNode.Pinger> actor =
                        cluster.actor().resource("far", 1).spawn(OneNode.Pinger::new);
                bench.rate(
                        "remote_actor_sync",
                        () -> actor.run(OneNode.Pinger::ping).get());
                objectTransfer(bench, cluster, far);
            }
        }
    }

    private static void objectTransfer(Bench bench, Cluster cluster, TaskBuilder far) {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment array = OneNode.largeArray(arena);
            for (int i = 0; i < OneNode.LARGE_WARM_UPS; i++) {
                transfer(bench, cluster, far, array);
            }
            bench.report("object_transfer", bench.sample(() -> transfer(bench, cluster, far, array)), "GB/s");
        }
    }

    private static double transfer(Bench bench, Cluster cluster, TaskBuilder far, MemorySegment array) {
        Ref<MemorySegment> ref = cluster.put(array);
        double seconds = bench.timed(() -> far.submit(OneNode::lastElement, ref).get());
        ref.release();
        return OneNode.LARGE_GIGABYTES / seconds;
    }
}
