package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drains on the real cores, on virtual time. After every event the simulator checks that a pinned copy of each value exists. */
class DrainFaultsTest {
    private static final long GRACE_MS = 30_000;

    private static void drain(Stage stage, NodeModel node, long graceMs) {
        stage.world.departures.drain(stage.head, node, graceMs);
    }

    private static SimulatedRef valueOnANode(Stage stage) {
        SimulatedRef value = Directed.largeValue(stage.driver());
        stage.await(value);
        return value;
    }

    private static Plan checkpointedActor(Stage stage, boolean detached) {
        return checkpointedActor(stage, detached, 0);
    }

    private static Plan checkpointedActor(Stage stage, boolean detached, int restarts) {
        Plan actor = Directed.actor(stage.driver(), 1, detached, restarts);
        actor.checkpointed = true;
        stage.runUntil("the actor runs", () -> actor.starts == 1);
        stage.await(Directed.call(stage.driver(), actor, 0));
        return actor;
    }

    private static void finish(Stage stage, Plan actor) {
        Directed.kill(stage.driver(), actor);
        stage.finish();
    }

    /** distributed#8522. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 5, 10, 50, 100, 300})
    void anObjectSurvivesTheDrainOfTheNodeThatItIsMovingTo(int afterMs) {
        Stage stage = new Stage(1, 2, 1);
        SimulatedRef value = valueOnANode(stage);
        NodeModel first = stage.nodeOf(value.fact.plan);
        NodeModel second = stage.nodes.get(1 - stage.nodes.indexOf(first));
        // Objects go to busy nodes first.
        SimulatedRef busy = Directed.task(
                stage.driver(),
                Directed.cpus(1).with(new Constraints(List.of(), second.spec.name(), false, null)),
                400);
        stage.runUntil("the second node is busy", () -> busy.fact.plan.starts == 1);
        second.store.fetchMs = 1000;

        drain(stage, first, GRACE_MS);
        stage.runFor(afterMs);
        drain(stage, second, GRACE_MS);
        stage.runUntil("both have gone", () -> !first.alive && !second.alive);

        stage.read(value);
        stage.finish();
    }

    @Test
    void whatADriverPutsAfterTheDeadlineAndBeforeItHasMovedIsHandedOverToo() {
        Stage stage = new Stage(1, 2, 1);
        Script driver = Stream.generate(stage::newJob)
                .filter(script -> !script.session.port.node().equals(stage.head))
                .findFirst()
                .orElseThrow();
        NodeModel node = driver.session.port.node();

        drain(stage, node, 0);
        stage.runFor(30);
        assertTrue(driver.session.port.node().equals(node) && !node.left);
        ObjectMoves.put(driver, List.of(), true, () -> {});
        stage.runUntil("the node has gone", () -> !node.alive);

        assertTrue(stage.world.membership.running().stream()
                .anyMatch(other -> !other.store.blobs().isEmpty()));
        assertEquals(1, driver.hand.size());
        stage.finish();
    }

    /** distributed#8522. */
    @Test
    void aDrainWithNoRecipientIsRefusedAndTheNodeCarriesOn() {
        Stage stage = new Stage(1, 1, 1);
        stage.head.store.limitTo(0, 0);
        SimulatedRef value = valueOnANode(stage);

        drain(stage, stage.nodes.getFirst(), 0);
        stage.runUntil("the drain is answered", () -> !stage.world.departures.answers.isEmpty());

        assertEquals(1, stage.world.departures.answers.size());
        String refusal = stage.world.departures.answers.getFirst().refusal();
        assertTrue(refusal.matches("node head-0 cannot take its objects: .* has no room for .*"), refusal);
        stage.await(Directed.task(stage.driver(), Directed.cpus(1), 0, value));
        stage.finish();
    }

    @Test
    void aSecondDrainThatCrossesTheRefusalOfTheFirstIsAnsweredToo() {
        for (int afterMs = 0; afterMs < 40; afterMs++) {
            Stage stage = new Stage(1, 1, 1);
            stage.head.store.limitTo(0, 0);
            valueOnANode(stage);

            drain(stage, stage.nodes.getFirst(), GRACE_MS);
            stage.runFor(afterMs);
            drain(stage, stage.nodes.getFirst(), GRACE_MS);

            stage.runUntil("both are answered", () -> stage.world.departures.answers.size() == 2);
            stage.finish();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHeadChangeAtAnyStepOfADrainLosesNeitherObjectsNorState(boolean detached) {
        int steps = 0;
        for (boolean done = false; !done; steps++) {
            Stage stage = new Stage(1, 1, 2);
            NodeModel node = stage.nodes.getFirst();
            SimulatedRef value = valueOnANode(stage);
            Plan actor = checkpointedActor(stage, detached);
            stage.world.departures.notice(node, GRACE_MS);
            for (int i = 0; i < steps; i++) {
                stage.world.step();
            }
            done = node.left;

            stage.world.membership.restartLedger();
            stage.runUntil("the actor has moved", () -> actor.starts == 2);

            assertTrue(node.left && !value.fact.damaged, "the ledger moved at step " + steps);
            stage.read(value);
            stage.await(Directed.call(stage.driver(), actor, 0));
            finish(stage, actor);
        }
        assertTrue(steps > 10, "only " + steps + " steps were tried");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDetachedActorsStateWaitsForANodeThroughAHeadChangeAtAnyStep(boolean large) {
        boolean done = false;
        for (int steps = 0; !done; steps += 3) {
            Stage stage = new Stage(1, 1, 1);
            stage.world.departures.statesAreLarge = large;
            NodeModel node = stage.nodes.getFirst();
            Plan actor = checkpointedActor(stage, true);
            stage.world.departures.notice(node, GRACE_MS);
            for (int i = 0; i < steps; i++) {
                stage.world.step();
            }
            done = node.left;

            stage.world.membership.restartLedger();
            stage.runUntil("the node has left", () -> node.left);
            // Longer than any other request waits for a node.
            for (int left = done ? 12 : 1; left > 0; left--) {
                stage.runFor(30_000);
            }
            stage.world.membership.join(false, Stage.cpus(1), Map.of());

            stage.await(Directed.call(stage.driver(), actor, 0));
            assertEquals(List.of(2, 0), List.of(actor.starts, stage.world.departures.overrun));
            stage.runUntil("the heads drop the state", stage.world.departures.keptStates::isEmpty);
            finish(stage, actor);
        }
    }

    @Test
    void aDetachedActorGoesOnIfItsClusterDoesNotStopAfterAll() {
        Stage stage = new Stage(1, 1, 1);
        stage.world.departures.statesAreLarge = true;
        Plan actor = checkpointedActor(stage, true);

        stage.head.tell(core -> core.inquire(1, new Query.Stop(1000, false)));

        stage.runUntil("the stop is answered", () -> !stage.world.departures.answers.isEmpty());
        assertEquals(List.of(new QueryResult.Drained(null)), stage.world.departures.answers);
        assertEquals(1, stage.world.departures.keptStates.size());
        stage.runFor(30_000);
        assertEquals(1, actor.starts);
        stage.await(Directed.call(stage.driver(), actor, 0));
        finish(stage, actor);
    }

    private static String refusalOf(Stage stage) {
        stage.runUntil("it is answered", () -> !stage.world.departures.answers.isEmpty());
        return String.valueOf(stage.world.departures.answers.removeFirst().refusal());
    }

    @Test
    void aStopIsRefusedIfNoHeadHasRoomForAState() {
        Stage stage = new Stage(1, 1, 1);
        stage.world.departures.statesAreLarge = true;
        stage.head.store.limitTo(0, 0);
        Plan actor = checkpointedActor(stage, true);

        stage.head.tell(core -> core.inquire(1, new Query.Stop(1000, false)));

        String refusal = refusalOf(stage);
        assertTrue(refusal.startsWith("no head could take the state of actor"), refusal);
        stage.await(Directed.call(stage.driver(), actor, 0));
        finish(stage, actor);
    }

    @Test
    void aStopIsRefusedIfAnActorIsTooBusyToSave() {
        Stage stage = new Stage(1, 1, 1);
        Plan actor = checkpointedActor(stage, true);
        SimulatedRef slow = Directed.call(stage.driver(), actor, 10_000);
        stage.runFor(100);

        stage.head.tell(core -> core.inquire(1, new Query.Stop(1000, false)));

        String refusal = refusalOf(stage);
        assertTrue(refusal.endsWith("by the deadline"), refusal);
        stage.await(slow);
        stage.await(Directed.call(stage.driver(), actor, 0));
        finish(stage, actor);
    }

    @Test
    void aDrainIsRefusedIfAStateHasNowhereToGo() {
        Stage stage = new Stage(1, 1, 1);
        stage.world.departures.statesAreLarge = true;
        stage.head.store.limitTo(0, 0);
        Plan actor = checkpointedActor(stage, true);

        drain(stage, stage.nodes.getFirst(), 1000);

        String refusal = refusalOf(stage);
        assertTrue(refusal.startsWith("no head could take the state of actor"), refusal);
        stage.await(Directed.call(stage.driver(), actor, 0));
        finish(stage, actor);
    }

    @Test
    void aStopIsRefusedIfTheSaveAfterARunningCallIsTheFirstToFail() {
        Stage stage = new Stage(1, 1, 1);
        Plan actor = checkpointedActor(stage, true, 1);
        Directed.call(stage.driver(), actor, 500);
        stage.runFor(100);
        actor.failsToSave = true;

        stage.head.tell(core -> core.inquire(1, new Query.Stop(1000, false)));

        String refusal = refusalOf(stage);
        assertTrue(refusal.endsWith("the books are open"), refusal);
        stage.await(Directed.call(stage.driver(), actor, 0));
        assertEquals(List.of(1, 3), List.of(actor.starts, actor.callsShown));
        finish(stage, actor);
    }

    @Test
    void aStopGoesThroughIfASaveFailsAndTheOneBeforeHasEveryCall() {
        Stage stage = new Stage(1, 1, 1);
        Plan actor = checkpointedActor(stage, true, 1);
        actor.failsToSave = true;

        stage.head.tell(core -> core.inquire(1, new Query.Stop(1000, false)));

        stage.runUntil("the stop is answered", () -> !stage.world.departures.answers.isEmpty());
        assertEquals(List.of(new QueryResult.Drained(null)), stage.world.departures.answers);
        stage.runFor(30_000);
        stage.await(Directed.call(stage.driver(), actor, 0));
        assertEquals(List.of(2, 2), List.of(actor.starts, actor.callsShown));
        finish(stage, actor);
    }

    /** A node starts an actor's job but refuses its lease, if a parent has just taken back the CPU that it had lent. */
    private static Plan actorNearTheEndOfALoan(Stage stage, int afterMs) {
        SimulatedRef parent = Directed.task(stage.driver(), on(stage.nodes.getFirst()), 0);
        parent.fact.plan.body = (script, next) ->
                script.get(Directed.task(script, on(stage.nodes.getLast()), 500), _ -> script.sleep(3000, next));
        stage.runUntil("both run", () -> stage.leasesOf(stage.driver()) == 2);
        stage.runFor(afterMs);
        Plan actor = checkpointedActor(stage, true);
        stage.await(parent);
        return actor;
    }

    private static Shape on(NodeModel node) {
        return Directed.cpus(1).with(new Constraints(List.of(), node.spec.name(), false, null));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStateOnAnotherNodeThanItsJobStaysThereUntilItHasBeenRead(boolean anyHasRoom) {
        for (int afterMs = 450; afterMs < 800; afterMs++) {
            Stage stage = new Stage(1, 2, 1);
            stage.world.departures.statesAreLarge = true;
            stage.head.store.limitTo(0, 0);
            Plan actor = actorNearTheEndOfALoan(stage, afterMs);
            NodeModel node = stage.nodeOf(actor);
            if (node.links.keySet().stream().anyMatch(job -> stage.world.jobs.get(job).hosted)) {
                continue;
            }
            if (!anyHasRoom) {
                Directed.task(stage.driver(), on(stage.nodes.getFirst()), 40_000);
                stage.runFor(500);
            }

            drain(stage, node, 1000);

            String refusal = refusalOf(stage);
            assertTrue(refusal.startsWith(anyHasRoom ? "null" : "no head could take the state"), refusal);
            stage.await(Directed.call(stage.driver(), actor, 0));
            finish(stage, actor);
            return;
        }
        fail("the actor always ran on its job's node");
    }

    @Test
    void aStateThatFitsOnNoNodeIsTriedLessAndLessOftenUntilOneHasRoom() {
        Stage stage = new Stage(1, 2, 1);
        stage.world.departures.statesAreLarge = true;
        Plan actor = checkpointedActor(stage, true);
        NodeModel old = stage.nodeOf(actor);
        stage.nodes.get(1 - stage.nodes.indexOf(old)).store.limitTo(0, 0);

        drain(stage, old, GRACE_MS);
        List<NodeModel> first = List.copyOf(stage.world.membership.running());
        stage.runUntil("it is replaced", () -> !first.containsAll(stage.world.membership.running()));
        stage.world.membership.running().stream()
                .filter(node -> !first.contains(node))
                .forEach(node -> node.store.limitTo(0, 0));
        stage.runFor(50_000);

        assertEquals(1, actor.starts);
        assertTrue(stage.world.jobs.size() < 20, stage.world.jobs.size() + " jobs were started");
        stage.world.membership.join(false, Stage.cpus(1), Map.of());
        stage.await(Directed.call(stage.driver(), actor, 0));
        finish(stage, actor);
    }

    @Test
    void aCallFromAnotherJobFindsAMovedActorWheneverItIsMade() {
        for (int afterMs = 0; afterMs < 700; afterMs += afterMs < 60 ? 2 : 80) {
            Stage stage = new Stage(1, 2, 1);
            Plan actor = checkpointedActor(stage, true);

            drain(stage, stage.nodeOf(actor), GRACE_MS);
            stage.runFor(afterMs);

            stage.await(Directed.call(stage.driver(), actor, 0));
            finish(stage, actor);
        }
    }

    @Test
    void aFirstCallThatIsMadeAfterAnActorsNodeHasLeftGoesOnlyToItsNextWorker() {
        Stage stage = new Stage(1, 2, 1);
        Plan actor = checkpointedActor(stage, false);
        NodeModel node = stage.nodeOf(actor);
        Script other = stage.newJob();
        stage.world.records.deaf.add(RecordId.ofActor(actor.name()));
        drain(stage, node, GRACE_MS);
        stage.runUntil("the node has gone", () -> !node.alive);

        // The record has not heard of the move, and names the old node.
        stage.world.records.deaf.clear();
        SimulatedRef call = Directed.call(other, actor, 0);

        stage.await(call);
        assertEquals(1, call.fact.plan.sentTo.size());
        finish(stage, actor);
    }

    @Test
    void aDetachedActorThatIsStoppedAtTheDeadlineUsesNoRestartThoughItsRecordIsSlow() {
        Stage stage = new Stage(1, 2, 1);
        Plan actor = checkpointedActor(stage, true, 1);
        Directed.call(stage.driver(), actor, 60_000);
        stage.runFor(100);
        stage.world.records.deaf.add(RecordId.ofActor(actor.name()));

        drain(stage, stage.nodeOf(actor), 0);
        stage.runFor(5000);
        stage.world.records.deaf.clear();

        stage.runUntil("the actor has moved", () -> actor.starts == 2);
        stage.await(Directed.call(stage.driver(), actor, 0));
        List.copyOf(stage.nodeOf(actor).workers.values()).forEach(SimulatedWorker::crash);
        stage.runUntil("its one restart is left", () -> actor.starts == 3);
        finish(stage, actor);
    }

    @Test
    void aDetachedActorIsFoundAndCalledAfterAPauseThoughItsRecordDoesNotAnswer() {
        Stage stage = new Stage(1, 2, 1);
        Plan actor = checkpointedActor(stage, true, 1);
        stage.runFor(30_000);
        stage.world.records.deaf.add(RecordId.ofActor(actor.name()));

        stage.await(Directed.call(stage.driver(), actor, 0));

        assertEquals(2, actor.callsShown);
        List<JobReply> replies = new ArrayList<>();
        stage.driver().ask(new JobRequest.FindActor(actor.name()), replies::add);
        stage.runUntil("it is found", () -> !replies.isEmpty());
        assertEquals(actor.id, ((JobReply.Found) replies.getFirst()).actor());
        stage.world.records.deaf.clear();
        finish(stage, actor);
    }

    @Test
    void aJobThatNeverKnewADetachedActorCallsAndFindsItThoughItsRecordDoesNotAnswer() {
        Stage stage = new Stage(1, 2, 1);
        Plan actor = checkpointedActor(stage, true, 1);
        stage.world.records.deaf.add(RecordId.ofActor(actor.name()));

        stage.await(Directed.call(stage.newJob(), actor, 0));
        List<JobReply> replies = new ArrayList<>();
        stage.newJob().ask(new JobRequest.FindActor(actor.name()), replies::add);
        stage.runUntil("it is found", () -> !replies.isEmpty());

        assertEquals(actor.id, ((JobReply.Found) replies.getFirst()).actor());
        stage.world.records.deaf.clear();
        finish(stage, actor);
    }

    @Test
    void aBundleMovesWithItsNodesDrain() {
        Stage stage = new Stage(1, 3, 1);
        GroupPlan group = stage.reserve(stage.driver(), Strategy.STRICT_SPREAD, 2, 1);
        stage.runUntil("the group is whole", () -> group.nodes().size() == 2);
        NodeModel node = group.nodes().get(0);

        drain(stage, node, GRACE_MS);

        stage.runUntil(
                "the group is whole elsewhere",
                () -> !node.alive && group.nodes().size() == 2);
        stage.finish();
    }
}
