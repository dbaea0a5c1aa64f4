package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.QueryResult;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two groups have each lost one of two bundles, and what is left could hold either. */
class BrokenGroupsTest {
    private final Stage stage = new Stage(1, 2, 2);
    private final List<GroupPlan> groups = List.of(whole(), whole());

    private GroupPlan whole() {
        GroupPlan group = stage.reserve(stage.driver(), Strategy.SPREAD, 2, 1);
        stage.await(GroupMoves.ready(stage.driver(), group));
        stage.runUntil("it is committed", () -> group.nodes().size() == 2);
        return group;
    }

    private int surviving(GroupPlan group) {
        return group.nodes().get(0).equals(stage.nodes.getFirst()) ? 0 : 1;
    }

    private void loseANode() {
        stage.world.membership.replacesNodes = false;
        new Faults(stage.world).kill(stage.nodes.getLast());
    }

    private GroupPlan awaitOneWhole() {
        stage.runUntil(
                "a group is whole",
                () -> groups.stream().anyMatch(group -> group.nodes().size() == 2));
        return groups.stream()
                .filter(group -> group.nodes().size() == 2)
                .findFirst()
                .orElseThrow();
    }

    private GroupPlan other(GroupPlan group) {
        return groups.get(1 - groups.indexOf(group));
    }

    private void closeAndAwaitTheOther(GroupPlan group) {
        GroupMoves.close(stage.driver(), group, () -> {});
        stage.runUntil("the other is whole", () -> other(group).nodes().size() == 2);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5200, 5600, 7000})
    void oneGivesWayAndIsWholeOnceTheOtherHasEndedWheneverTheHeadChanges(int afterMs) {
        loseANode();
        stage.runFor(afterMs);
        stage.world.membership.restartLedger();

        closeAndAwaitTheOther(awaitOneWhole());
        stage.finish();
    }

    @Test
    void aMovableActorMakesRoomWithItsStateAndOneThatCannotMoveIsLeftAlone() {
        for (GroupPlan group : groups) {
            Plan actor = Directed.actorIn(stage.driver(), group, surviving(group), group.equals(groups.getFirst()));
            stage.runUntil("the actor runs", () -> actor.starts == 1);
            stage.await(Directed.call(stage.driver(), actor, 0));
            stage.driver().named.add(actor);
        }
        Plan movable = stage.driver().named.getFirst();
        Plan fixed = stage.driver().named.getLast();
        loseANode();

        assertEquals(groups.getLast(), awaitOneWhole());
        stage.await(Directed.call(stage.driver(), fixed, 0));
        assertEquals(1, fixed.starts);
        closeAndAwaitTheOther(groups.getLast());
        stage.await(Directed.call(stage.driver(), movable, 0));
        assertEquals(2, movable.starts);
        stage.finish();
    }

    /** Returns a task for the lost bundle of each group. */
    private List<SimulatedRef> deadlock() {
        for (GroupPlan group : groups) {
            Plan actor = Directed.actorIn(stage.driver(), group, surviving(group), false);
            stage.runUntil("the actor runs", () -> actor.starts == 1);
            stage.driver().named.add(actor);
        }
        List<Integer> lost = groups.stream().map(group -> 1 - surviving(group)).toList();
        loseANode();
        stage.runFor(1000);
        List<SimulatedRef> tasks = new ArrayList<>();
        for (GroupPlan group : groups) {
            SimulatedRef task = Directed.task(stage.driver(), Directed.in(group, lost.get(tasks.size()), false), 0);
            task.fact.plan.group = group;
            tasks.add(task);
        }
        return tasks;
    }

    private void runForMinutes(int minutes) {
        for (int i = 0; i < 2 * minutes; i++) {
            stage.runFor(30_000);
        }
    }

    private static void assertDeadlocked(SimulatedRef ref) {
        Failure failure = assertInstanceOf(Failure.class, ref.outcome());
        assertEquals(Failure.Kind.UNSCHEDULABLE, failure.kind());
        assertTrue(failure.message().contains("has lost a bundle too"), failure.message());
    }

    @Test
    void whereNeitherCanGiveWayOneFailsFirstAndTheOtherIsWholeOnceThatIsClosed() {
        List<SimulatedRef> tasks = deadlock();

        runForMinutes(1);
        List<QueryResult.Pending> pending =
                stage.world.membership.ledgerHost().ledger.core().status().pending();
        assertEquals(
                4,
                pending.stream()
                        .filter(each -> each.reason().predicate().contains("has lost a bundle too"))
                        .count());
        assertTrue(tasks.stream().allMatch(task -> task.outcome() == null));

        runForMinutes(5);
        int failed = tasks.getFirst().outcome() == null ? 1 : 0;
        assertDeadlocked(tasks.get(failed));
        closeAndAwaitTheOther(groups.get(failed));
        stage.await(tasks.get(1 - failed));
        stage.finish();
    }

    @Test
    void whereNeitherGivesWayEveryWaitEndsAndTheActorsLive() {
        List<SimulatedRef> waits = new ArrayList<>(deadlock());
        runForMinutes(1);
        groups.forEach(group -> waits.add(GroupMoves.ready(stage.driver(), group)));

        runForMinutes(10);

        waits.forEach(BrokenGroupsTest::assertDeadlocked);
        for (Plan actor : stage.driver().named) {
            stage.await(Directed.call(stage.driver(), actor, 0));
            assertEquals(1, actor.starts);
        }
        stage.finish();
    }

    @Test
    void parentsThatWaitForChildrenInTheLostBundlesBothFinish() {
        List<SimulatedRef> parents = new ArrayList<>();
        for (GroupPlan group : groups) {
            int home = surviving(group);
            SimulatedRef parent = TaskMoves.submitPlain(stage.driver(), Directed.in(group, home, false), 100);
            parent.fact.plan.group = group;
            parent.fact.plan.body = (script, next) ->
                    script.get(TaskMoves.submitPlain(script, Directed.in(group, 1 - home, false), 0), _ -> next.run());
            parents.add(parent);
        }
        loseANode();

        GroupPlan first = awaitOneWhole();
        stage.await(parents.get(groups.indexOf(first)));
        closeAndAwaitTheOther(first);
        stage.await(parents.get(groups.indexOf(other(first))));
        stage.finish();
    }
}
