package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.cheaply;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.members;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.on;
import static dev.troupe.it.cluster.Jobs.status;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorDiedException;
import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.NodeInfo;
import dev.troupe.Ref;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestNode;
import dev.troupe.testkit.TestWorker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Faults of nodes other than the head, under a {@link Workload} whose actor is on a node that lives. */
class NodeFaultsTest {
    private static final Set<String> ALL = Set.of("head", "safe", "a", "b");

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("head").cpus(0), node("safe"), node("a"), node("b"));

    @TempDir
    Path folder;

    @Test
    void theJobSurvivesTwoOfThreeNodesKilledAtOnce() {
        Workload job = new Workload(connect(nodes), "safe");
        Workload.Round round = job.hold(folder, "safe", "a", "b");

        Recovery recovery = new Recovery("killing two of three nodes");
        nodes.kill(nodes.node("a"), nodes.node("b"));
        round.release();
        await("both are removed", () -> members(job.cluster).equals(Set.of("head", "safe")));
        recovery.reached("both removed");

        round.assertRight();
        recovery.reached("right answer");
        job.assertActorIsIntact();
    }

    @Test
    @Tag("slow")
    void theJobSurvivesANodePausedForThirtySecondsWhichThenExits() {
        Workload job = new Workload(connect(nodes), "safe");
        Workload.Round round = job.hold(folder, "safe", "a", "b");
        TestNode sleeper = nodes.node("a");
        List<TestWorker> workers = sleeper.workers();

        Recovery recovery = new Recovery("pausing a node");
        sleeper.pause();
        round.assertRight();
        recovery.reached("right answer");
        recovery.outlast(Duration.ofSeconds(30));
        // What the node has to say when it wakes meets a job that is busy.
        Workload.Round next = job.hold(folder, "safe", "b");
        sleeper.resume();

        assertEquals(1, sleeper.awaitExit());
        recovery.reached("the node, resumed at 30 s, exits");
        assertTrue(workers.stream().noneMatch(TestWorker::isAlive));
        next.assertRight();
        job.assertActorIsIntact();
        assertEquals(Set.of("head", "safe", "b"), members(job.cluster));
    }

    @Test
    @Tag("slow")
    void theJobSurvivesAPartitionThatHealsAfterItsFarSideIsDeclaredDown() {
        // The driver is on the far side, and must find its way back.
        Workload job = new Workload(connect(nodes, "a"), "safe");
        Workload.Round round = job.hold(folder, "safe", "a", "b");

        Recovery recovery = new Recovery("a long partition");
        nodes.partition(nodes.node("a"));
        round.release();
        await("the node is removed", () -> status(nodes).nodes().size() == 3);
        recovery.reached("the node is removed");
        nodes.heal();

        round.assertRight();
        recovery.reached("right answer");
        assertEquals(1, nodes.node("a").awaitExit());
        job.assertActorIsIntact();
    }

    @Test
    @Tag("slow")
    void theJobSurvivesAPartitionThatHealsAtOnce() {
        Workload job = new Workload(connect(nodes), "safe");
        Workload.Round round = job.hold(folder, "safe", "a", "b");

        Recovery recovery = new Recovery("a partition of 1 s");
        nodes.partition(nodes.node("safe"), nodes.node("a"));
        round.release();
        recovery.outlast(Duration.ofSeconds(1));
        nodes.heal();

        round.assertRight();
        recovery.reached("right answer");
        job.assertActorIsIntact();
        assertEquals(ALL, members(job.cluster));
    }

    /** ray#50814 */
    @Test
    @Tag("slow")
    void aCutLinkNeitherRepeatsNorReordersCallsAndAKillLeavesNonePending() throws IOException {
        Gate cut = Gate.in(folder);
        Gate end = Gate.in(folder);
        ActorHandle<List<Integer>> log;
        List<Ref<Integer>> calls = new ArrayList<>();
        try (Relay relay = new Relay(nodes.node("head"))) {
            Cluster cluster = nodes.connectRemotely(builder -> cheaply(builder).address(relay.address()));
            log = cluster.actor().resource("safe", 1).spawn(ArrayList::new);
            IntStream.range(0, 500).forEach(number -> calls.add(append(log, number, number == 250 ? cut : null)));
            await("the actor is halfway", () -> !cut.arrivals().isEmpty());
            cut.open();
        }
        IntStream.range(500, 1000).forEach(number -> calls.add(append(log, number, number == 900 ? end : null)));
        assertEquals(IntStream.range(0, 900).boxed().toList(), Ref.getAll(calls.subList(0, 900)));

        log.kill();

        calls.subList(900, 1000).forEach(call -> assertThrows(ActorDiedException.class, call::get));
    }

    /** The call returns how many came before it, which is its number only if none was lost, repeated or overtaken. */
    private static Ref<Integer> append(ActorHandle<List<Integer>> log, int number, Gate gate) {
        return log.call(numbers -> {
            if (gate != null) {
                gate.pass();
            }
            numbers.add(number);
            return numbers.size() - 1;
        });
    }

    /** ray#16945 */
    @Test
    @Tag("slow")
    void busyCpusAndLargeTransfersGetNoNodeDeclaredDead() {
        Cluster cluster = connect(nodes);
        Set<String> before = ids(cluster);
        List<Ref<Void>> spinners = IntStream.range(0, 3 * Runtime.getRuntime().availableProcessors())
                .mapToObj(i -> cluster.task()
                        .cpus(0)
                        .resource(i % 2 == 0 ? "a" : "b", 0.01)
                        .retries(0)
                        .run(() -> {
                            while (!Thread.currentThread().isInterrupted()) {
                                Thread.onSpinWait();
                            }
                        }))
                .toList();

        // Longer than it takes to declare a silent node down.
        Recovery load = new Recovery("load");
        while (load.elapsed().toSeconds() < 10) {
            Ref<byte[]> large = on("a", cluster).retries(0).submit(() -> new byte[64 << 20]);
            List<Ref<Integer>> lengths = Stream.of("b", "safe")
                    .map(node -> on(node, cluster).retries(0).submit(bytes -> bytes.length, large))
                    .toList();
            assertEquals(List.of(64 << 20, 64 << 20), Ref.getAll(lengths));
            large.release();
        }

        assertTrue(spinners.stream().noneMatch(Ref::isDone));
        assertEquals(before, ids(cluster));
    }

    private static Set<String> ids(Cluster cluster) {
        return Set.copyOf(cluster.nodes().stream().map(NodeInfo::id).toList());
    }
}
