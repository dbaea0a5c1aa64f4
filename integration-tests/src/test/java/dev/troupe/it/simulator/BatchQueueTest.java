package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.autoscaler.core.Autoscaler;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.it.simulator.ProviderModel.Mishap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Launches that wait in a queue, and bring two nodes each. The model fails a test that stops a node with work. */
class BatchQueueTest {
    private static final int LAUNCH_TIMEOUT_MS = 5000;
    private static final int A_WHILE_MS = 15_000;

    private static Stage stage(int queueMs) {
        PlannerInput.NodeType pair = new PlannerInput.NodeType("pair", Stage.cpus(1), Map.of(), 0, 4, null, true, 2);
        Stage stage = new Stage(
                1,
                0,
                0,
                new Autoscaler.Settings(
                        List.of(pair), new PlannerInput.Limits(4, 1.0, Duration.ofSeconds(3)), LAUNCH_TIMEOUT_MS));
        stage.world.provider.queueMs = () -> queueMs;
        stage.world.provider.longestBootMs = 100;
        return stage;
    }

    private static Plan startActor(Stage stage) {
        Plan actor = Directed.actor(stage.driver(), 1, false);
        stage.runUntil("the actor runs", () -> actor.starts == 1);
        return actor;
    }

    @Test
    void aQueuedLaunchOutlastsTheLaunchTimeoutAndAHeadChangeAndCountsAsTwoNodes() {
        Stage stage = stage(3 * A_WHILE_MS);
        List<SimulatedRef> tasks = List.of(
                Directed.task(stage.driver(), Directed.cpus(1), 0), Directed.task(stage.driver(), Directed.cpus(1), 0));
        stage.runFor(A_WHILE_MS);
        assertEquals(List.of("it waits its turn"), stage.reasonsFor(ClusterEvent.Kind.QUEUED));

        new Faults(stage.world).kill(stage.head);
        tasks.forEach(stage::await);

        assertEquals(2, stage.world.provider.machines.size());
        assertEquals(List.of(), stage.reasonsFor(ClusterEvent.Kind.LAUNCH_FAILED));
        stage.finish();
    }

    @Test
    void aJobThatIsCancelledInTheQueueIsExplainedAndOrderedAgain() {
        Stage stage = stage(A_WHILE_MS);
        SimulatedRef task = Directed.task(stage.driver(), Directed.cpus(1), 0);
        stage.runFor(LAUNCH_TIMEOUT_MS);

        stage.world.provider.machines.forEach(machine -> machine.stopped = true);
        stage.await(task);

        assertEquals(
                List.of("the provider failed: its job has ended; the type rests for 2 s"),
                stage.reasonsFor(ClusterEvent.Kind.LAUNCH_FAILED));
        stage.finish();
    }

    @Test
    void aLaunchOutlivesTheLossOfOneNodeThroughAHeadChange() {
        Stage stage = stage(0);
        Plan actor = startActor(stage);
        stage.runFor(A_WHILE_MS);
        assertEquals(List.of(), stage.reasonsFor(ClusterEvent.Kind.DRAIN));

        stage.world.provider.machines.stream()
                .map(machine -> machine.node)
                .filter(node -> !node.equals(stage.nodeOf(actor)))
                .forEach(new Faults(stage.world)::kill);
        stage.runFor(A_WHILE_MS);
        stage.world.membership.restartLedger();
        stage.runFor(A_WHILE_MS);

        stage.await(Directed.call(stage.driver(), actor, 0));
        assertEquals(List.of(), stage.reasonsFor(ClusterEvent.Kind.STOP));
        stage.finish();
    }

    @Test
    void aNodeThatNeverJoinsDoesNotEndItsSibling() {
        Stage stage = stage(0);
        stage.world.provider.mishaps = _ -> Mishap.NEVER_JOINS;
        Plan actor = startActor(stage);

        stage.runFor(A_WHILE_MS);

        stage.await(Directed.call(stage.driver(), actor, 0));
        assertEquals(1, stage.reasonsFor(ClusterEvent.Kind.LAUNCH_FAILED).size());
        assertEquals(List.of(), stage.reasonsFor(ClusterEvent.Kind.STOP));
        stage.finish();
    }

    @Test
    void aLaunchIsStoppedOnlyOnceTheObjectsOfAllItsNodesHaveMoved() {
        Stage stage = stage(0);
        stage.head.store.fetchMs = 2 * A_WHILE_MS;
        SimulatedRef value = Directed.largeValue(stage.driver());
        stage.await(value);

        stage.runFor(A_WHILE_MS);
        assertTrue(stage.world.provider.machines.stream().anyMatch(machine -> machine.node.left));
        assertEquals(2, stage.world.provider.running().size());

        stage.runUntil(
                "the launch is stopped", () -> stage.world.provider.running().isEmpty());
        stage.read(value);
        stage.finish();
    }
}
