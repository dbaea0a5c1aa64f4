package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What the head of a cluster of pilot jobs knows. */
record Pilots(BackgroundNode head) {
    /** Starts a cluster of at most two nodes with one CPU each. */
    static Pilots up(Path home, String provider, String nodeConfig) throws Exception {
        Path file = Files.writeString(home.resolve("cluster.yaml"), """
            cluster_name: dé.mo
            max_workers: 2
            idle_timeout_minutes: 0.03
            provider: {%s, setup: "unset LD_PRELOAD; export GREETING=set", log_directory: "%s/it's 100%%: $HOME, *"}
            available_node_types:
              small:
                resources: {CPU: 1}
                object_store_memory: 64m
                node_config: %s
            """.formatted(provider, home, nodeConfig));
        return new Pilots(new Troupe(home).up("--host=127.0.0.1", file.toString()));
    }

    List<NodeSpec> workers() {
        return QueryClient.status(head.address()).nodes().stream()
                .map(NodeStatus::spec)
                .filter(node -> !node.head())
                .toList();
    }

    List<String> reasons(ClusterEvent.Kind kind) {
        return ((QueryResult.Events) QueryClient.inspect(head.address(), new Query.Events()))
                .events().stream()
                        .filter(event -> event.kind() == kind)
                        .map(ClusterEvent::reason)
                        .toList();
    }

    /** Expects launches of two machines. Takes the ids of the jobs that have not ended. */
    void growReplaceALostNodeAndShrink(Supplier<List<String>> jobs) {
        try (Cluster cluster = Cluster.connect(head.address())) {
            List<ActorHandle<AtomicInteger>> actors = Stream.generate(
                            () -> cluster.actor().cpus(1).restarts(1).<AtomicInteger>spawn(AtomicInteger::new))
                    .limit(2)
                    .toList();
            actors.forEach(actor -> assertEquals(
                    "set", actor.call(_ -> System.getenv("GREETING")).get()));
            assertEquals(1, jobs.get().size());

            ProcessHandle.of(workers().getLast().pid()).orElseThrow().destroyForcibly();
            await("the node is lost", () -> !reasons(ClusterEvent.Kind.LOST).isEmpty());
            actors.forEach(actor ->
                    assertEquals(1, actor.call(AtomicInteger::incrementAndGet).get()));
            assertEquals(List.of(2, 2), List.of(jobs.get().size(), workers().size()));

            actors.forEach(ActorHandle::kill);
            await("the jobs have ended", () -> jobs.get().isEmpty() && workers().isEmpty());
        }
    }

    /** Expects a queue in which no job starts. */
    void withdrawAJobWhoseWorkHasGone(Supplier<List<String>> jobs) {
        try (Cluster cluster = Cluster.connect(head.address())) {
            Ref<Integer> task = cluster.submit(() -> 1);
            await("the job is queued", () -> !reasons(ClusterEvent.Kind.QUEUED).isEmpty());
            assertEquals(1, jobs.get().size());

            task.cancel();
            await("it is withdrawn", () -> jobs.get().isEmpty());
            assertEquals(
                    List.of("it is still queued, and nothing has needed it for 1.8 s"),
                    reasons(ClusterEvent.Kind.STOP));
        }
    }
}
