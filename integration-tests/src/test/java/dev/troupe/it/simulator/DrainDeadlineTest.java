package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.Shape;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a drain waits for, and what it says of what it could not wait for. */
class DrainDeadlineTest {
    private static final long GRACE_MS = 30_000;

    private final Stage stage = new Stage(1, 2, 2);

    private GroupPlan packed() {
        GroupPlan group = stage.reserve(stage.driver(), Strategy.STRICT_PACK, 2, 1);
        stage.runUntil("the group is whole", () -> group.nodes().size() == 2);
        return group;
    }

    private void drain(NodeModel node, long graceMs) {
        stage.world.departures.drain(stage.head, node, graceMs);
    }

    private QueryResult.Drained answer() {
        stage.runUntil("the drain is answered", () -> !stage.world.departures.answers.isEmpty());
        return stage.world.departures.answers.getFirst();
    }

    @ParameterizedTest
    @CsvSource({"0, false", "1, false", "0, true", "1, true"})
    void aParentInABundleGetsItsChildrenAndNoNewParentStartsThere(int childsBundle, boolean headChanges) {
        GroupPlan group = packed();
        NodeModel node = group.nodes().get(0);
        SimulatedRef parent = Directed.task(stage.driver(), Directed.in(group, 0, false), 1000);
        parent.fact.plan.body = (script, next) -> script.getAll(
                Stream.generate(() -> TaskMoves.submitPlain(script, Directed.in(group, childsBundle, false), 50))
                        .limit(3)
                        .toList(),
                next);
        stage.runUntil("the parent runs", () -> parent.fact.plan.starts == 1);
        SimulatedRef later = Directed.task(stage.driver(), Directed.in(group, 0, false), 0);

        drain(node, GRACE_MS);
        if (headChanges) {
            stage.runFor(100);
            stage.world.membership.restartLedger();
        }

        stage.await(parent);
        assertEquals(new QueryResult.Drained(null), answer());
        stage.await(later);
        assertNotEquals(node, stage.nodeOf(later.fact.plan));
        stage.finish();
    }

    @Test
    void anActorMovesOnlyAfterTheParentThatCallsItInItsGroup() {
        GroupPlan group = packed();
        Plan actor = Directed.actorIn(stage.driver(), group, 1, true);
        SimulatedRef parent = Directed.task(stage.driver(), Directed.in(group, 0, false), 1000);
        parent.fact.plan.body = (script, next) -> script.get(Directed.call(script, actor, 0), _ -> next.run());
        stage.runUntil("both run", () -> parent.fact.plan.starts == 1 && actor.starts == 1);

        drain(group.nodes().get(0), GRACE_MS);

        stage.await(parent);
        assertEquals(new QueryResult.Drained(null), answer());
        stage.runUntil("the actor has moved", () -> actor.starts == 2);
        stage.finish();
    }

    @Test
    void whatTheDeadlineKillsIsNamed() {
        Plan actor = Directed.actor(stage.driver(), 1, false);
        stage.runUntil("the actor runs", () -> actor.starts == 1);
        NodeModel node = stage.nodeOf(actor);
        Shape there = Directed.cpus(1).with(new Constraints(List.of(), node.spec.name(), false, null));
        SimulatedRef task = Directed.task(stage.driver(), there, 60_000);
        stage.runUntil("the task runs", () -> task.fact.plan.starts == 1);

        drain(node, 500);

        String job = " of job " + stage.driver().session.job.id;
        assertEquals(
                new QueryResult.Drained(null, List.of("actor " + actor.name() + job, "task Script.java" + job)),
                answer());
        stage.finish();
    }

    @Test
    void aNodeThatIsLostDuringItsDrainIsNotCalledSafelyDrained() {
        SimulatedRef task = stage.submit(stage.driver(), 1, 20_000);
        stage.runUntil("the task runs", () -> task.fact.plan.starts == 1);
        NodeModel node = stage.nodeOf(task.fact.plan);
        drain(node, GRACE_MS);
        stage.runFor(100);

        new Faults(stage.world).kill(node);

        assertEquals(List.of("all that was still on it, as it was lost before it had emptied"), answer().killed());
        stage.finish();
    }
}
