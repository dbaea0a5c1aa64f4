package dev.troupe.internal.tune.core;

import dev.troupe.Strategy;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.tune.Params;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.List;

/**
 * What an experiment's core goes by.
 *
 * @param seed drawn when the experiment first ran
 * @param firstPoints whole points of the space
 */
public record ExperimentSettings(
        Space space,
        Goal goal,
        long seed,
        List<Params> firstPoints,
        Searcher searcher,
        Scheduler scheduler,
        Limits limits,
        Strategy strategy,
        List<Amounts> bundles) {
    /** When to stop. The target is NaN if there is none. */
    public record Limits(
            int trials,
            int concurrent,
            int iterations,
            double target,
            int failures,
            boolean failFast,
            int checkpoints) {}

    /** Returns settings that serve only to read another experiment's trials. */
    public ExperimentSettings forReading() {
        return new ExperimentSettings(
                space, goal, seed, List.of(), searcher, (_, _) -> (_, _, _, _) -> List.of(), limits, strategy, bundles);
    }
}
