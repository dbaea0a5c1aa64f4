package dev.troupe.internal.tune.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searchers;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A bracket waits for all its trials, so one that cannot start, has failed or will never be added could hang it. */
class HyperBandEndsTest {
    private static final int MOST_STEPS = 100_000;

    private enum Trouble {
        NONE,
        SOME_THROW,
        ALL_THROW,
        SOME_RETURN_EARLY,
        NODES_ARE_LOST
    }

    @ParameterizedTest
    @CsvSource({"1, 2", "2, 3", "5, 2", "8, 2", "9, 3", "10, 4", "27, 3"})
    void everyExperimentEndsAndGivesAllBack(int budget, int factor) {
        SplittableRandom random = new SplittableRandom(budget);
        for (int concurrent : List.of(1, 2, 5, Integer.MAX_VALUE)) {
            for (int trials : List.of(1, 2, 7, 17, 40)) {
                for (Trouble trouble : Trouble.values()) {
                    ExperimentSettings settings = FakeCluster.settings(
                            Searchers.random(),
                            Schedulers.hyperBand(budget, factor),
                            trials,
                            concurrent,
                            random.nextInt(2));
                    play(settings, budget, trouble, random);
                }
            }
        }
    }

    private static void play(ExperimentSettings settings, int budget, Trouble trouble, SplittableRandom random) {
        String what = settings.limits() + " with " + trouble;
        FakeCluster cluster = new FakeCluster(settings, random.nextInt(1, 9));
        boolean checkpoints = trouble == Trouble.NODES_ARE_LOST || random.nextBoolean();
        for (int step = 0; !cluster.core.isOver(); step++) {
            assertTrue(step < MOST_STEPS && !cluster.running.isEmpty(), what + " never ends");
            assertTrue(cluster.running.size() <= settings.limits().concurrent(), what);
            ExperimentEffect.Launch attempt =
                    List.copyOf(cluster.running.values()).get(random.nextInt(cluster.running.size()));
            ExperimentEvent.Ending ending = endingOf(trouble, random.nextInt(10) == 0);
            if (ending != null) {
                cluster.finish(attempt, ending);
            } else if (!cluster.report(attempt, attempt.params().getDouble("x"), checkpoints, false)) {
                cluster.finish(attempt, ExperimentEvent.Ending.RETURNED);
            }
        }

        List<TrialState> trials = cluster.state.trials();
        assertEquals(
                settings.limits().trials(),
                trials.stream().filter(TrialState::ended).count(),
                what);
        assertTrue(cluster.held.isEmpty() && cluster.waiting.isEmpty(), what);
        assertTrue(trials.stream().allMatch(trial -> trial.iterations() <= budget), what);
        if (trouble == Trouble.NONE || trouble == Trouble.NODES_ARE_LOST) {
            // Stopping all that are paused would end it too, but would be no search.
            assertTrue(trials.stream().anyMatch(trial -> trial.iterations() == budget), what);
            assertTrue(trials.stream().allMatch(trial -> trial.failures == 0), what);
        }
    }

    /** Returns null if the function reports. */
    private static ExperimentEvent.Ending endingOf(Trouble trouble, boolean strikes) {
        return switch (trouble) {
            case NONE -> null;
            case SOME_THROW -> strikes ? ExperimentEvent.Ending.THREW : null;
            case ALL_THROW -> ExperimentEvent.Ending.THREW;
            case SOME_RETURN_EARLY -> strikes ? ExperimentEvent.Ending.RETURNED : null;
            case NODES_ARE_LOST -> strikes ? ExperimentEvent.Ending.DIED : null;
        };
    }
}
