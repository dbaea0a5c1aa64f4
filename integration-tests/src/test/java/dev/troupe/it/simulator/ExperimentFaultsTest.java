package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.view.Overview;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ExperimentFaultsTest {
    /** Does something at points all through an experiment, each in a fresh world. No trial may suffer from it. */
    private static void survives(double delegation, Consumer<Stage> fault) {
        for (int events = 0; ; events += 37) {
            Stage stage = new Stage(1, 2, 1);
            ExperimentModel experiment =
                    new ExperimentModel(stage.driver(), ExperimentPlan.plain(delegation), () -> {});
            for (int step = 0; step < events && experiment.result == null; step++) {
                stage.world.step();
            }
            if (experiment.result != null) {
                assertTrue(events > 100, "the experiment took only " + events + " events");
                return;
            }
            fault.accept(stage);
            stage.runUntil("the experiment ends", () -> experiment.result != null);
            assertEquals(
                    List.of(Overview.State.COMPLETED, Overview.State.COMPLETED),
                    experiment.result.stream().map(Overview.Row::state).toList());
            stage.runUntil("the groups are given back", () -> stage.bundles().isEmpty());
            stage.finish();
        }
    }

    @Test
    void anExperimentSurvivesAHeadChange() {
        survives(0, stage -> stage.world.membership.restartLedger());
    }

    @Test
    void theDeathOfANodeFailsNoTrial() {
        survives(0, stage -> new Faults(stage.world).kill(stage.nodes.getFirst()));
    }

    @Test
    void aTrialThatWaitsForATaskInADrainedBundleMovesUncharged() {
        survives(1, stage -> stage.world.departures.drain(stage.head, stage.nodes.getFirst(), 3000));
    }
}
