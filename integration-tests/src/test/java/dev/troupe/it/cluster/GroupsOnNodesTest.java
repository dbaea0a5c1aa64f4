package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.NodeInfo;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.testkit.TestCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class GroupsOnNodesTest {
    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("head").cpus(0), node("a"), node("b"));

    @TempDir
    Path folder;

    private static double freeCpus(Cluster cluster) {
        return cluster.nodes().stream()
                .mapToDouble(node -> node.available().get("CPU"))
                .sum();
    }

    private static List<String> nodesOf(PlacementGroup pair) {
        return List.of(pair.bundle(0), pair.bundle(1)).stream()
                .map(bundle -> bundle.node().map(NodeInfo::name).orElse("none"))
                .sorted()
                .toList();
    }

    /** ray#34508. A paused node holds the group at the step where it has been asked and has not answered. */
    @Test
    void aNodeThatDiesWhileAGroupIsReservedOrUsedOrRemovedLeavesTheTotalsRight() {
        Cluster cluster = connect(nodes);
        nodes.node("b").pause();
        PlacementGroup pair = cluster.group()
                .strategy(Strategy.STRICT_SPREAD)
                .bundles(2, Resources.cpus(1))
                .reserve();
        Ref<Void> ready = pair.ready();
        await("both bundles are offered", () -> freeCpus(cluster) == 0);
        assertFalse(ready.isDone());
        nodes.node("b").restart();
        ready.get();
        assertEquals(List.of("a", "b"), nodesOf(pair));

        int onA = pair.bundle(0).node().orElseThrow().name().equals("a") ? 0 : 1;
        ActorHandle<AtomicInteger> bystander =
                cluster.actor().in(pair.bundle(onA)).spawn(AtomicInteger::new);
        assertEquals(1, bystander.call(AtomicInteger::incrementAndGet).get());
        nodes.node("b").restart();
        assertEquals(
                "b", cluster.task().in(pair.bundle(1 - onA)).submit(Jobs::here).get());
        assertEquals(2, bystander.call(AtomicInteger::incrementAndGet).get());

        nodes.node("b").pause();
        pair.close();
        await("the node that answers has given its bundle up", () -> freeCpus(cluster) == 1);
        nodes.node("b").restart();
        await("all CPUs are free", () -> cluster.nodes().size() == 3 && freeCpus(cluster) == 2);
    }

    @Test
    void aDetachedGroupOutlivesItsJobAndTheHead() {
        List<String> before;
        try (Cluster first = connect(nodes)) {
            PlacementGroup crew = first.group()
                    .named("crew")
                    .detached()
                    .bundles(2, Resources.cpus(1))
                    .reserve();
            crew.ready().get();
            before = List.of(
                    crew.bundle(0).node().orElseThrow().name(),
                    crew.bundle(1).node().orElseThrow().name());
        }

        nodes.node("head").restart();

        Cluster second = connect(nodes);
        try (PlacementGroup crew = second.findGroup("crew").orElseThrow()) {
            assertEquals(
                    before,
                    Ref.getAll(List.of(
                            second.task().in(crew.bundle(0)).submit(Jobs::here),
                            second.task().in(crew.bundle(1)).submit(Jobs::here))));
            assertEquals(0, freeCpus(second));
        }
    }

    @Test
    void theCommandExplainsWhatWaitsAndShowsTheStackOfWhatRuns() throws Exception {
        Cluster cluster = connect(nodes);
        Gate gate = Gate.in(folder);
        Ref<Void> running = cluster.task().named("holder").onNode("a").run(gate::pass);
        await("the task runs", () -> !gate.arrivals().isEmpty());
        Ref<Void> next = cluster.task().after(running).run(() -> {});
        PlacementGroup both =
                cluster.group().named("both").bundles(2, Resources.cpus(1)).reserve();

        assertMentions(troupe("explain", next.id()), running.id());
        assertMentions(troupe("explain", "both"), "CPU is short", "job " + cluster.jobId());
        assertMentions(troupe("stack", running.id()), "Gate.pass");

        gate.open();
        both.ready().get();
    }

    private String troupe(String command, String id) throws Exception {
        try (Program program = new Program(folder, nodes.home(), command, "--cluster", nodes.address(), id)) {
            return program.output();
        }
    }
}
