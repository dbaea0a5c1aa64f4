package dev.troupe.internal.tune.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.trial.TrialCore;
import dev.troupe.internal.tune.view.Overview;
import dev.troupe.internal.wire.DesiredTrialState.AttemptCounts;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ExperimentCoreTest {
    private static final String FIRST = "trial_00000";
    private static final String SECOND = "trial_00001";

    private FakeCluster cluster;

    private void runOneTrial(int maxFailures) {
        cluster = new FakeCluster(FakeCluster.settings(Searchers.random(), Schedulers.none(), 1, 1, maxFailures), 1);
    }

    private ExperimentEffect.Launch attempt() {
        return cluster.running.get(FIRST);
    }

    private Overview.Row row() {
        return cluster.core.overview("", 0).trials().getFirst();
    }

    private List<Double> losses() {
        return row().reports().stream().map(each -> each.metrics().get("loss")).toList();
    }

    @Test
    void aCheckpointOnADrainingNodeMovesTheTrialUncharged() {
        runOneTrial(0);

        assertFalse(cluster.report(attempt(), 1, true, true));
        cluster.finish(attempt(), ExperimentEvent.Ending.RETURNED);

        assertEquals(new Checkpoint(0, 1, false), attempt().from());
        assertEquals(new AttemptCounts(2, 0, 0, false), attempt().desired().counts());
        assertEquals(Overview.State.RUNNING, row().state());
        assertEquals(0, row().failures());
    }

    @Test
    void aTrialStaysOnADrainingNodeUntilItHasACheckpoint() {
        runOneTrial(0);

        assertTrue(cluster.report(attempt(), 1, false, true));
    }

    @Test
    void theSearcherIsAskedOnlyWhenATrialHasItsResources() {
        List<Long> endedWhenAsked = new ArrayList<>();
        Searcher searcher = search -> {
            endedWhenAsked.add(
                    search.trials().stream().filter(Searcher.Observation::ended).count());
            return Searchers.random().suggest(search);
        };
        cluster = new FakeCluster(FakeCluster.settings(searcher, Schedulers.none(), 3, 3, 0), 0);
        assertEquals(3, cluster.waiting.size());
        assertEquals(List.of(), endedWhenAsked);

        cluster.grow();
        assertEquals(List.of(0L), endedWhenAsked);

        cluster.report(attempt(), 1, false, false);
        cluster.finish(attempt(), ExperimentEvent.Ending.RETURNED);
        assertEquals(List.of(0L, 1L), endedWhenAsked);
    }

    @Test
    void aSearcherThatRunsOutEndsTheExperimentAndItsDemand() {
        cluster = new FakeCluster(FakeCluster.settings(_ -> Optional.empty(), Schedulers.none(), 5, 5, 0), 1);

        assertTrue(cluster.core.isOver());
        assertTrue(cluster.held.isEmpty() && cluster.waiting.isEmpty());
    }

    @Test
    void aLostAttemptIsFreeAndItsIterationsSinceTheCheckpointAreReplaced() {
        runOneTrial(0);
        cluster.report(attempt(), 1, true, false);
        cluster.report(attempt(), 2, false, false);
        cluster.report(attempt(), 3, false, false);

        cluster.disturb(attempt(), Phase.LOST);
        cluster.finish(attempt(), ExperimentEvent.Ending.DIED);
        cluster.report(attempt(), 20, false, false);

        assertEquals(List.of(1.0, 20.0), losses());
        assertEquals(0, row().failures());
    }

    @Test
    void whatAFunctionThrowsAfterANodeOfItsGroupWasLostIsFree() {
        runOneTrial(0);

        cluster.disturb(attempt(), Phase.LOST);
        cluster.finish(attempt(), ExperimentEvent.Ending.THREW);
        assertEquals(0, row().failures());

        cluster.finish(attempt(), ExperimentEvent.Ending.THREW);
        assertEquals(Overview.State.FAILED, row().state());
    }

    @Test
    void anAttemptThatHasBeenReplacedCountsForNothing() {
        runOneTrial(0);
        ExperimentEffect.Launch stale = attempt();
        cluster.finish(stale, ExperimentEvent.Ending.DIED);

        assertFalse(cluster.report(stale, 1, true, false));
        cluster.finish(stale, ExperimentEvent.Ending.THREW);

        assertEquals(List.of(), losses());
        assertEquals(Overview.State.RUNNING, row().state());
    }

    @Test
    void aTrialFailsAtTheFailureAfterItsLastRetry() {
        runOneTrial(1);

        cluster.finish(attempt(), ExperimentEvent.Ending.THREW);
        assertEquals(Overview.State.RUNNING, row().state());
        cluster.finish(attempt(), ExperimentEvent.Ending.THREW);

        assertEquals(Overview.State.FAILED, row().state());
        assertEquals(2, row().failures());
        assertTrue(cluster.core.isOver() && cluster.held.isEmpty());
    }

    @Test
    void aTrialThatLosesEveryAttemptEndsUnlessItMakesProgress() {
        runOneTrial(0);
        for (int i = 0; i < 2 * TrialCore.MOST_LOSSES; i++) {
            cluster.report(attempt(), 1, true, false);
            cluster.finish(attempt(), ExperimentEvent.Ending.DIED);
        }
        assertEquals(Overview.State.RUNNING, row().state());

        for (int i = 0; i < TrialCore.MOST_LOSSES; i++) {
            cluster.finish(attempt(), ExperimentEvent.Ending.DIED);
        }

        assertEquals(Overview.State.FAILED, row().state());
        assertEquals(0, row().failures());
    }

    @Test
    void aCheckpointIsKeptAndJournaledBeforeTheLastIsDiscardedAndTheReportAnswered() {
        runOneTrial(0);
        cluster.report(attempt(), 1, true, false);
        TrialUpdate.Report report =
                new TrialUpdate.Report(attempt().desired().trial(), 1, List.of(), 1, new RefId(1, 1, 99), false);

        List<ExperimentEffect> effects =
                cluster.tell(new ExperimentEvent.Heard(new TrialUpdate.Reported(99, report, "node", false), 0));

        assertEquals(
                List.of(
                        ExperimentEffect.Keep.class,
                        ExperimentEffect.Show.class,
                        ExperimentEffect.Write.class,
                        ExperimentEffect.Discard.class,
                        ExperimentEffect.Answer.class),
                effects.stream().map(ExperimentEffect::getClass).toList());
    }

    @Test
    void aPausedTrialLeavesItsPlaceToTheNext() {
        cluster = new FakeCluster(FakeCluster.settings(Searchers.random(), Schedulers.hyperBand(2, 2), 4, 1, 0), 1);
        while (cluster.journal.stream().noneMatch(Fact.Paused.class::isInstance)) {
            cluster.report(attempt(), 1, true, false);
        }

        cluster.finish(attempt(), ExperimentEvent.Ending.RETURNED);

        assertEquals(Overview.State.PAUSED, row().state());
        assertEquals(Set.of(SECOND), cluster.running.keySet());
    }

    @Test
    void anInterruptCancelsWhatRunsGivesAllBackAndEndsNoTrial() {
        cluster = new FakeCluster(FakeCluster.settings(Searchers.random(), Schedulers.none(), 3, 3, 0), 1);

        assertTrue(cluster.tell(new ExperimentEvent.Interrupted()).contains(new ExperimentEffect.Cancel(FIRST)));

        assertTrue(cluster.held.isEmpty() && cluster.waiting.isEmpty());
        assertTrue(cluster.journal.stream().noneMatch(Fact.Ended.class::isInstance));
    }
}
