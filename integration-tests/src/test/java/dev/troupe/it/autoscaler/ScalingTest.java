package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskContext;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Results;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Clusters that {@code troupe up} starts, and that grow and shrink by themselves. */
@Tag("slow")
class ScalingTest {
    @TempDir
    Path home;

    private Troupe troupe;

    @BeforeEach
    void makeHome() {
        troupe = new Troupe(home);
    }

    @AfterEach
    void down() throws Exception {
        troupe.down();
    }

    private static List<NodeSpec> workers(BackgroundNode head) {
        return QueryClient.status(head.address()).nodes().stream()
                .map(NodeStatus::spec)
                .filter(node -> !node.head())
                .toList();
    }

    private static long count(BackgroundNode head, ClusterEvent.Kind kind) {
        return ((QueryResult.Events) QueryClient.inspect(head.address(), new Query.Events()))
                .events().stream().filter(event -> event.kind() == kind).count();
    }

    /** ray#46492. */
    @Test
    void aBlockedParentKeepsItsNodeAndEveryNodeGoesWhenIdle() throws Exception {
        String examples = System.getProperty("checkout") + "/examples/";
        BackgroundNode head = troupe.up(examples + "blocked-parent.yaml");

        Troupe.Result run = troupe.run("run", examples + "BlockedParent.java");

        assertTrue(run.code() == 0 && run.out().contains("3 children ran on"), run::toString);
        await(
                "every launch has been stopped",
                () -> count(head, ClusterEvent.Kind.STOP) == count(head, ClusterEvent.Kind.LAUNCH));
        assertEquals(List.of(), workers(head));
        assertEquals(0, count(head, ClusterEvent.Kind.LOST));
        assertTrue(troupe.run("list", "events")
                .out()
                .matches("(?s).*launch .*waiting work needs it.*drained .*idle for more than 1.2 s.*"));
    }

    /** ray#21458. */
    @Test
    void severalExperimentsGrowAClusterFromNoWorkersAndNoTrialFails() throws Exception {
        BackgroundNode head = troupe.up(Files.writeString(
                        home.resolve("cluster.yaml"),
                        "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 2}, max_workers: 3, object_store_memory: 64m}}}")
                .toString());
        Path seen = Files.createDirectory(home.resolve("seen"));
        // No trial ends before one has run on each new node.
        Experiment experiment = Experiment.of(trial -> {
                    Files.writeString(seen.resolve(TaskContext.current().nodeName()), "");
                    await("three nodes have run trials", () -> seen.toFile().list().length == 3);
                    trial.report(Map.of("loss", 1), "state");
                })
                .minimize("loss")
                .trials(10)
                .quiet();
        try (ExecutorService drivers = Executors.newCachedThreadPool()) {
            List<Future<Results>> runs = drivers.invokeAll(Stream.of("a", "b", "c")
                    .<Callable<Results>>map(name -> () -> {
                        try (Cluster cluster = Cluster.connect(head.address())) {
                            return experiment.directory(home.resolve(name)).run(cluster);
                        }
                    })
                    .toList());
            for (Future<Results> run : runs) {
                assertEquals(
                        Collections.nCopies(10, "COMPLETED 0"),
                        run.get().trials().stream()
                                .map(trial -> trial.status() + " " + trial.failures())
                                .toList());
            }
        }
        assertEquals(3, count(head, ClusterEvent.Kind.LAUNCH));
    }

    @Test
    void aNodeThatGetsSigtermHandsOverItsObjectsAndIsReplaced() throws Exception {
        BackgroundNode head = troupe.up(Files.writeString(
                        home.resolve("cluster.yaml"),
                        "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 1}, max_workers: 1, object_store_memory: 64m}}}")
                .toString());
        try (Cluster cluster = Cluster.connect(head.address())) {
            cluster.requestCapacity(List.of(Resources.cpus(1)));
            await(
                    "a node has come for the requested capacity",
                    () -> !workers(head).isEmpty());
            NodeSpec first = workers(head).getFirst();
            Ref<byte[]> onlyCopy = cluster.task().retries(0).submit(() -> new byte[1 << 20]);
            Ref.await(List.of(onlyCopy), 1, Duration.ofMinutes(1));

            ProcessHandle.of(first.pid()).orElseThrow().destroy();

            await(
                    "another has taken its place",
                    () -> workers(head).size() == 1 && !workers(head).contains(first));
            assertEquals(1 << 20, onlyCopy.get().length);
            assertEquals(
                    List.of(2L, 1L, 0L),
                    Stream.of(ClusterEvent.Kind.LAUNCH, ClusterEvent.Kind.DRAINED, ClusterEvent.Kind.LOST)
                            .map(kind -> count(head, kind))
                            .toList());
        }
    }
}
