package dev.troupe.internal.spi;

import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Searcher;
import java.util.List;
import java.util.OptionalLong;

/** What stands behind {@code Searchers} and {@code Schedulers}, which have checked the arguments. */
public interface Algorithms {
    static Algorithms get() {
        return Services.find(Algorithms.class, "dev.troupe:troupe-runtime");
    }

    Searcher grid(OptionalLong seed);

    Searcher random(OptionalLong seed);

    Searcher tpe(OptionalLong seed);

    Scheduler none();

    Scheduler asha(int maxIterations, int grace, int factor, boolean stopAtMax);

    Scheduler median(int grace, int minTrials, boolean pausing);

    Scheduler hyperBand(int maxIterations, int factor);

    Scheduler populationBased(int interval, double quantile, List<String> mutated);
}
