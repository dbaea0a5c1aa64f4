package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.view.Overview;
import dev.troupe.tune.Schedulers;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ExperimentFaultsTest {
    /** Does something at one event of an experiment after another, in a fresh world. No trial may suffer from it. */
    private static void survives(Consumer<Stage> fault) {
        for (int events = 0; ; events += 13) {
            Stage stage = new Stage(1, 2, 1);
            ExperimentModel experiment =
                    new ExperimentModel(stage.driver(), ExperimentPlan.plain(Schedulers.none()), () -> {});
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
    void anExperimentSurvivesAHeadChangeAtAnyStep() {
        survives(stage -> stage.world.membership.restartLedger());
    }

    @Test
    void theDeathOfANodeAtAnyStepFailsNoTrial() {
        survives(stage -> new Faults(stage.world).kill(stage.nodes.getFirst()));
    }
}
