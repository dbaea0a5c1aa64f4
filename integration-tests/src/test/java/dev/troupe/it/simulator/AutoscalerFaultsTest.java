package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Strategy;
import dev.troupe.internal.autoscaler.core.Autoscaler;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.it.simulator.ProviderModel.Machine;
import dev.troupe.it.simulator.ProviderModel.Mishap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The autoscaler on the real cores, on virtual time. Each test ends by checking that no instance is left. */
class AutoscalerFaultsTest {
    private static final int IDLE_MS = 100;
    private static final int LAUNCH_TIMEOUT_MS = 5000;

    /** Long enough for an idle node to go, and for a lost one to be replaced. */
    private static final int A_WHILE_MS = 15_000;

    private static PlannerInput.NodeType type(String name, int cpus, int most) {
        return new PlannerInput.NodeType(name, Stage.cpus(cpus), Map.of(), 0, most, null, true, 1);
    }

    private static Stage stage(long seed, int idleMs, PlannerInput.NodeType... types) {
        return new Stage(
                seed,
                0,
                0,
                new Autoscaler.Settings(
                        List.of(types),
                        new PlannerInput.Limits(1000, 1.0, Duration.ofMillis(idleMs)),
                        LAUNCH_TIMEOUT_MS));
    }

    private static Stage stage(int cpus, int most) {
        return stage(1, IDLE_MS, type("only", cpus, most));
    }

    private static List<NodeModel> running(Stage stage) {
        return stage.world.provider.running().stream()
                .map(machine -> machine.node)
                .toList();
    }

    private static int launches(Stage stage) {
        return stage.world.provider.machines.size();
    }

    private static List<Plan> startActors(Stage stage, int count, int cpus) {
        List<Plan> actors = Stream.generate(() -> Directed.actor(stage.driver(), cpus, false))
                .limit(count)
                .toList();
        stage.runUntil("the actors run", () -> actors.stream().allMatch(actor -> actor.starts == 1));
        return actors;
    }

    /** ray#46492. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aBlockedParentKeepsItsNodeWhileEveryOtherGoes(long seed) {
        Stage stage = stage(seed, IDLE_MS, type("only", 8, 20));
        SimulatedRef result = Directed.task(stage.driver(), Directed.cpus(1), 0);
        Plan parent = result.fact.plan;
        List<SimulatedRef> children = new ArrayList<>();
        List<Runnable> rest = new ArrayList<>();
        parent.body = (script, next) -> {
            IntStream.range(0, 100)
                    .forEach(i -> children.add(Directed.task(script, Directed.cpus(8), i == 99 ? 10_000 : 2000)));
            script.getAll(children, () -> rest.add(next));
        };

        stage.runUntil("the children have finished", () -> !rest.isEmpty());
        stage.runUntil("only the parent's node is left", () -> running(stage).equals(List.of(stage.nodeOf(parent))));
        rest.getFirst().run();
        stage.await(result);

        assertEquals(
                100, children.stream().filter(child -> child.fact.succeeded).count());
        assertEquals(20, launches(stage));
        assertEquals(List.of(), stage.reasonsFor(ClusterEvent.Kind.DRAIN_REFUSED));
        stage.finish();
    }

    /** ray#57928. */
    @Test
    void aNodeWithTheOnlyCopyOfAnObjectGoesOnlyOnceTheCopyHasMoved() {
        Stage stage = stage(1, 1);
        stage.head.store.fetchMs = 2 * A_WHILE_MS;
        SimulatedRef value = Directed.largeValue(stage.driver());
        stage.await(value);

        stage.runFor(A_WHILE_MS);
        assertTrue(running(stage).getFirst().core().isCordoned());
        stage.runUntil("the node has gone", () -> running(stage).isEmpty());

        stage.read(value);
        stage.finish();
    }

    /** ray#57928. */
    @Test
    void aNodeThatHasOnlyASlowFetchStays() {
        Stage stage = stage(1, 1);
        SimulatedRef value = Directed.largeValue(stage.driver());
        stage.await(value);
        stage.runUntil("the value has moved", () -> running(stage).isEmpty());
        SimulatedRef reader = Directed.task(stage.driver(), Directed.cpus(0), 0, value);
        stage.runUntil("a node has joined", () -> running(stage).stream().anyMatch(Objects::nonNull));
        running(stage).getFirst().store.fetchMs = A_WHILE_MS;

        assertTrue(stage.await(reader) >= A_WHILE_MS);
        assertEquals(2, launches(stage));
        stage.finish();
    }

    /** ray#57928. */
    @Test
    void aNodeThatHasOnlyAnActorWithNoCpusStays() {
        Stage stage = stage(1, 3);
        Plan actor = startActors(stage, 1, 0).getFirst();
        stage.runFor(A_WHILE_MS);

        stage.await(Directed.call(stage.driver(), actor, 0));
        assertEquals(List.of(), stage.reasonsFor(ClusterEvent.Kind.DRAIN));
        stage.finish();
    }

    /** ray#38189. */
    @Test
    void sixtyFourActorsOfANodeEachLaunchSixtyFourNodesThoughTheyBootOneByOne() {
        Stage stage = new Stage(
                1,
                0,
                0,
                new Autoscaler.Settings(
                        List.of(type("only", 4, 200)), new PlannerInput.Limits(200, 1.0, Duration.ZERO), 60_000));
        stage.world.provider.longestBootMs = 5000;

        startActors(stage, 64, 4);
        stage.runFor(LAUNCH_TIMEOUT_MS);

        assertEquals(64, launches(stage));
        stage.finish();
    }

    /** ray#40212. */
    @Test
    void theLossOfOneNodeOfAStrictSpreadLaunchesOneMore() {
        Stage stage = stage(4, 20);
        GroupPlan group = stage.reserve(stage.driver(), Strategy.STRICT_SPREAD, 5, 1);
        stage.runUntil("the group is whole", () -> group.nodes().size() == 5);
        assertEquals(5, launches(stage));

        new Faults(stage.world).kill(group.nodes().get(2));
        stage.runFor(A_WHILE_MS);

        assertEquals(5, group.nodes().size());
        assertEquals(6, launches(stage));
        assertEquals(5, running(stage).size());
        stage.finish();
    }

    /** ray#27521. */
    @ParameterizedTest
    @CsvSource({
        "THROWS, the provider failed: out of capacity",
        "STARTS_AND_THROWS, the provider failed: out of capacity",
        "HANGS, the provider did not answer within 5 s",
        "NEVER_JOINS, its node did not join within 5 s",
        "JOINS_TOO_LATE, its node did not join within 5 s"
    })
    void aLaunchThatFailsIsStoppedAndExplainedAndAnotherTypeIsUsed(Mishap mishap, String cause) {
        Stage stage = stage(1, IDLE_MS, type("best", 2, 5), type("next", 8, 5));
        stage.world.provider.mishaps = type -> type.equals("best") ? mishap : Mishap.NONE;

        Plan actor = startActors(stage, 1, 2).getFirst();
        stage.runFor(A_WHILE_MS);

        assertEquals(List.of(stage.nodeOf(actor)), running(stage));
        assertEquals(Stage.cpus(8), stage.nodeOf(actor).spec.total());
        assertEquals(List.of(cause + "; the type rests for 2 s"), stage.reasonsFor(ClusterEvent.Kind.LAUNCH_FAILED));
        stage.finish();
    }

    /** ray#27521. */
    @Test
    void aTypeThatKeepsFailingRestsTwiceAsLongEachTime() {
        Stage stage = stage(1, 1);
        List<Long> triedMs = new ArrayList<>();
        stage.world.provider.mishaps = _ -> {
            triedMs.add(stage.world.nowMs());
            return triedMs.size() < 5 ? Mishap.THROWS : Mishap.NONE;
        };

        stage.await(Directed.task(stage.driver(), Directed.cpus(1), 0));

        // A rest counts from the decision, which reaches the provider up to this much later.
        long orderMs = 50;
        assertEquals(
                List.of(2L, 4L, 8L, 16L),
                IntStream.range(1, 5)
                        .mapToObj(i -> (triedMs.get(i) - triedMs.get(i - 1) + orderMs) / 1000)
                        .toList());
        stage.finish();
    }

    /** ray#27521. */
    @Test
    void theNodesThatAProviderFailsToDeliverAreOrderedAgain() {
        Stage stage = stage(1, 10);
        stage.world.provider.mishaps = _ -> launches(stage) < 2 ? Mishap.NEVER_JOINS : Mishap.NONE;

        startActors(stage, 4, 1);

        assertEquals(6, launches(stage));
        assertEquals(4, running(stage).size());
        stage.finish();
    }

    /** ray#50959. */
    @Test
    void anImpossibleGroupLaunchesNothingAndDoesNotHoldUpAFeasibleOne() {
        Stage stage = stage(2, 3);
        stage.reserve(stage.driver(), Strategy.PACK, 1, 64);
        stage.reserve(stage.driver(), Strategy.STRICT_SPREAD, 4, 1);
        stage.runFor(1000);
        assertEquals(0, launches(stage));

        stage.await(GroupMoves.ready(stage.driver(), stage.reserve(stage.driver(), Strategy.PACK, 2, 2)));

        assertEquals(2, launches(stage));
        stage.finish();
    }

    /** kuberay#1192. The autoscaler goes by ids and never by a listing, so the model's provider has none to lag. */
    @Test
    void retiringTwoNodesStopsThoseTwoAndNoOthers() {
        Stage stage = stage(1, 10);
        List<Plan> actors = startActors(stage, 5, 1);

        actors.subList(1, 3).forEach(actor -> Directed.kill(stage.driver(), actor));
        stage.runFor(A_WHILE_MS);

        assertEquals(
                Stream.of(0, 3, 4).map(actors::get).map(stage::nodeOf).collect(Collectors.toSet()),
                Set.copyOf(running(stage)));
        assertEquals(5, launches(stage));
        stage.finish();
    }

    private static Stage withIdleNode() {
        Stage stage = stage(1, 1000, type("only", 1, 2));
        stage.await(Directed.task(stage.driver(), Directed.cpus(1), 0));
        return stage;
    }

    /** parsl#2769. */
    @Test
    void aTaskThatComesJustAsTheIdleTimeRunsOutKeepsTheNodeOrRunsElsewhere() {
        Stage rehearsal = withIdleNode();
        long cordonMs = rehearsal.runUntil(
                "the node is cordoned", running(rehearsal).getFirst().core()::isCordoned);
        Set<Integer> launchCounts = new TreeSet<>();

        for (long offsetMs = -15; offsetMs <= 15; offsetMs++) {
            Stage stage = withIdleNode();
            stage.runFor(cordonMs + offsetMs);
            stage.await(Directed.task(stage.driver(), Directed.cpus(1), 2000));
            launchCounts.add(launches(stage));
            stage.finish();
        }

        assertEquals(Set.of(1, 2), launchCounts);
    }

    @ParameterizedTest
    @CsvSource({"1, false", "1000, true"})
    void aBurstLaunchesNodesOnlyIfItsTasksAreLong(int durationMs, boolean grows) {
        Stage stage = new Stage(
                1,
                1,
                2,
                new Autoscaler.Settings(
                        List.of(type("only", 8, 10)),
                        new PlannerInput.Limits(10, 1.0, Duration.ZERO),
                        LAUNCH_TIMEOUT_MS));

        Stream.generate(() -> stage.submit(stage.driver(), 1, durationMs))
                .limit(300)
                .toList()
                .forEach(stage::await);

        assertEquals(grows, launches(stage) > 0);
        stage.finish();
    }

    @Test
    void requestedCapacityIsLaunchedAndKeptThroughAHeadChangeUntilItIsWithdrawn() {
        Stage stage = stage(4, 10);
        stage.driver().session.send(new FromProcess.Floor(Collections.nCopies(9, Stage.cpus(1))));
        stage.runFor(A_WHILE_MS);
        assertEquals(3, running(stage).size());

        stage.world.membership.restartLedger();
        stage.runFor(A_WHILE_MS);
        assertEquals(3, running(stage).size());
        assertEquals(3, launches(stage));

        stage.driver().session.send(new FromProcess.Floor(List.of(Stage.cpus(1))));
        stage.runFor(A_WHILE_MS);
        assertEquals(1, running(stage).size());
        stage.finish();
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, 1010, 1200, 1400})
    void newDemandReachesTheProviderWithoutWaitingForATick(int atMs) {
        Stage stage = stage(1, 1);
        stage.runFor(atMs);
        long submittedMs = stage.world.nowMs();

        stage.await(Directed.task(stage.driver(), Directed.cpus(1), 0));

        long tookMs = stage.world.provider.machines.getFirst().orderedMs - submittedMs;
        assertTrue(tookMs <= 50, "it took " + tookMs + " ms");
        stage.finish();
    }

    @Test
    void aHeadChangeAtAnyStepOfALaunchNeitherRepeatsNorForgetsIt() {
        int steps = 0;
        for (boolean done = false; !done; steps++) {
            Stage stage = stage(1, 60_000, type("only", 1, 10));
            stage.world.provider.longestBootMs = 100;
            SimulatedRef task = stage.submit(stage.driver(), 1, 0);
            for (int i = 0; i < steps; i++) {
                stage.world.step();
            }
            done = task.fact.plan.starts > 0;

            new Faults(stage.world).kill(stage.head);
            stage.await(task);

            assertEquals(1, launches(stage), "the head died at step " + steps);
            stage.finish();
        }
        assertTrue(steps > 10, "only " + steps + " steps were tried");
    }

    @Test
    void aNodeWhoseLaunchWasGivenUpGetsNoWorkEvenFromALaterLedger() {
        Stage stage = stage(1, 1);
        stage.world.provider.mishaps = _ -> launches(stage) == 0 ? Mishap.JOINS_TOO_LATE : Mishap.NONE;
        stage.world.provider.stopMs = A_WHILE_MS;
        SimulatedRef task = Directed.task(stage.driver(), Directed.cpus(1), A_WHILE_MS);
        stage.runUntil("the launch is given up", () -> launches(stage) == 1 && stage.world.provider.isBusy());

        stage.world.membership.restartLedger();
        stage.await(task);

        Machine late = stage.world.provider.machines.getFirst();
        assertTrue(late.stopped && !late.node.admitted);
        stage.finish();
    }

    @Test
    void anInstanceThatAFormerHeadLaunchesAfterItsStopIsStoppedAgain() {
        Stage stage = stage(1, 1);
        stage.await(Directed.task(stage.driver(), Directed.cpus(1), 0));
        stage.runUntil("the node has gone", () -> running(stage).isEmpty());
        Machine first = stage.world.provider.machines.getFirst();

        stage.world.provider.order(first.node, new ToNode.Provision(first.id, "only"));
        stage.runFor(A_WHILE_MS);

        assertEquals(2, launches(stage));
        assertEquals(List.of(), running(stage));
        stage.finish();
    }

    @Test
    void aNodeThatIsOverItsCapStillRunsTheWorkOfItsBundle() {
        Stage stage = stage(1, 2);
        GroupPlan group = stage.reserve(stage.driver(), Strategy.STRICT_SPREAD, 2, 1);
        stage.runUntil("the group is whole", () -> group.nodes().size() == 2);
        stage.world.fleet.lowerCaps();
        stage.runUntil(
                "a node is cordoned",
                () -> running(stage).stream().anyMatch(node -> node.core().isCordoned()));

        for (int index = 0; index < 2; index++) {
            Constraints bundle = new Constraints(List.of(), null, false, new BundleId(group.spec.address(), index));
            stage.await(Directed.task(stage.driver(), Directed.cpus(1).with(bundle), 0));
        }

        assertEquals(2, running(stage).size());
        stage.finish();
    }

    @Test
    void aReplacedTypeIsDrainedOnceItsWorkIsDoneAndWhatFittedNoTypeNowRuns() {
        Stage stage = stage(1, 60_000, type("small", 1, 2));
        SimulatedRef running = Directed.task(stage.driver(), Directed.cpus(1), 5000);
        SimulatedRef large = Directed.task(stage.driver(), Directed.cpus(4), 0);
        stage.runUntil("the small task runs", () -> running.fact.plan.starts == 1);
        NodeModel small = running(stage).getFirst();

        Autoscaler.Settings before = stage.world.fleet.settings;
        stage.world.fleet.settings =
                new Autoscaler.Settings(List.of(type("large", 4, 1)), before.limits(), before.launchTimeoutMs());
        stage.await(large);
        stage.await(running);
        stage.runUntil("the small node has gone", () -> !running(stage).contains(small));

        assertEquals(
                List.of(true, true, 1),
                List.of(large.fact.succeeded, running.fact.succeeded, running.fact.plan.starts));
        stage.finish();
    }
}
