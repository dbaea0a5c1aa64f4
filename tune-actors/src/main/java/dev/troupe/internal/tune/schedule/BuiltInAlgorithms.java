package dev.troupe.internal.tune.schedule;

import dev.troupe.internal.spi.Algorithms;
import dev.troupe.internal.tune.search.SeededSearcher;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.List;
import java.util.OptionalLong;

/** Makes the built-in searchers and schedulers for the API. */
public final class BuiltInAlgorithms implements Algorithms<Searcher, Scheduler> {
    @Override
    public Searcher grid(OptionalLong seed) {
        return new SeededSearcher(SeededSearcher.Method.GRID, seed);
    }

    @Override
    public Searcher random(OptionalLong seed) {
        return new SeededSearcher(SeededSearcher.Method.RANDOM, seed);
    }

    @Override
    public Searcher tpe(OptionalLong seed) {
        return new SeededSearcher(SeededSearcher.Method.TPE, seed);
    }

    @Override
    public Searcher gp(OptionalLong seed) {
        return new SeededSearcher(SeededSearcher.Method.GP, seed);
    }

    @Override
    public Searcher cmaEs(OptionalLong seed) {
        return new SeededSearcher(SeededSearcher.Method.CMA_ES, seed);
    }

    @Override
    public Searcher auto(OptionalLong seed) {
        return new SeededSearcher(SeededSearcher.Method.AUTO, seed);
    }

    @Override
    public Scheduler none() {
        return new None();
    }

    @Override
    public Scheduler asha(int maxIterations, int grace, int factor, boolean stopAtMax) {
        return new Asha(maxIterations, grace, factor, stopAtMax);
    }

    @Override
    public Scheduler ashaPausing(int maxIterations, int grace, int factor) {
        return new PausingAsha(maxIterations, grace, factor);
    }

    @Override
    public Scheduler median(int grace, int minTrials, boolean pausing) {
        return new MedianRule(grace, minTrials, pausing);
    }

    @Override
    public Scheduler hyperBand(int maxIterations, int factor) {
        return new HyperBand(maxIterations, factor);
    }

    @Override
    public Scheduler populationBased(int interval, double quantile, List<String> mutated) {
        return new PopulationBased(interval, quantile, mutated);
    }

    private record None() implements Scheduler {
        @Override
        public Schedule start(Space space, long seed) {
            return (_, _, _, _) -> List.of();
        }

        @Override
        public String toString() {
            return "none()";
        }
    }
}
