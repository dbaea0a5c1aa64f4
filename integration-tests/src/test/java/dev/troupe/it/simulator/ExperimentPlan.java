package dev.troupe.it.simulator;

import dev.troupe.Strategy;
import dev.troupe.internal.tune.core.ExperimentSettings;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * An experiment as its user has written it.
 *
 * @param iterations how many the function does if it is let
 * @param checkpointEvery in iterations; 0 for a function that keeps none
 * @param misbehaviour how often an iteration throws or crashes its JVM
 * @param delegation how often an iteration waits for a task of its own, and throws if that fails
 */
record ExperimentPlan(
        ExperimentSettings settings,
        int iterations,
        int checkpointEvery,
        int iterationMs,
        double misbehaviour,
        double delegation) {
    static final String LOSS = "loss";

    /** The metric in which the function counts its own iterations. */
    static final String STEP = "step";

    /** The metric that says which of the experiment's attempts has reported. */
    static final String ATTEMPT = "attempt";

    static ExperimentPlan pick(World world) {
        Dice dice = world.dice;
        int iterations = dice.between(2, 4);
        Scheduler scheduler = dice.pick(List.of(
                Schedulers.none(),
                Schedulers.asha(iterations, 1, 2),
                Schedulers.hyperBand(iterations, 2),
                Schedulers.medianPausing(1, 1),
                Schedulers.populationBased(1, 0.5)));
        ExperimentSettings.Limits limits = new ExperimentSettings.Limits(
                dice.between(2, 5),
                dice.oneOf(1, 2, 100, 100),
                dice.oneOf(iterations, 100),
                dice.chance(0.1) ? 0.2 : Double.NaN,
                dice.oneOf(0, 0, 1, 2),
                dice.chance(0.1),
                dice.oneOf(1, 2));
        List<Amounts> bundles = Collections.nCopies(
                dice.oneOf(1, 1, 2), new Amounts(Map.of(Amounts.CPU, (long) dice.oneOf(5000, 10_000))));
        return new ExperimentPlan(
                settings(dice.bits(), scheduler, limits, dice.pick(List.of(Strategy.PACK, Strategy.SPREAD)), bundles),
                iterations,
                dice.oneOf(0, 1, 1, 2),
                dice.oneOf(5, world.scenario.stormMs() / 8, world.scenario.stormMs() / 4),
                dice.percent(0, 0, 10, 30),
                dice.percent(0, 0, 70));
    }

    /** Two trials of one CPU, which keep a checkpoint at each of three iterations, and may not fail. */
    static ExperimentPlan plain(double delegation) {
        ExperimentSettings.Limits limits = new ExperimentSettings.Limits(2, 2, 100, Double.NaN, 0, false, 1);
        return new ExperimentPlan(
                settings(1, Schedulers.none(), limits, Strategy.PACK, List.of(Stage.cpus(1))), 3, 1, 20, 0, delegation);
    }

    private static ExperimentSettings settings(
            long seed,
            Scheduler scheduler,
            ExperimentSettings.Limits limits,
            Strategy strategy,
            List<Amounts> bundles) {
        Space space = Space.builder().uniform("x", 0, 1).build();
        return new ExperimentSettings(
                space,
                Goal.minimizing(LOSS),
                seed,
                List.of(),
                Searchers.random(),
                scheduler,
                limits,
                strategy,
                bundles);
    }
}
