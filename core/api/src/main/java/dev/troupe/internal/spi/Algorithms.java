package dev.troupe.internal.spi;

import java.util.List;
import java.util.OptionalLong;

/** What stands behind {@code Searchers} (S) and {@code Schedulers} (C), which have checked the arguments. */
public interface Algorithms<S, C> {
    static <S, C> Algorithms<S, C> get() {
        return Services.find(Algorithms.class);
    }

    S grid(OptionalLong seed);

    S random(OptionalLong seed);

    S tpe(OptionalLong seed);

    S auto(OptionalLong seed);

    S cmaEs(OptionalLong seed);

    S gp(OptionalLong seed);

    C none();

    C asha(int maxIterations, int grace, int factor, boolean stopAtMax);

    C ashaPausing(int maxIterations, int grace, int factor);

    C median(int grace, int minTrials, boolean pausing);

    C hyperBand(int maxIterations, int factor);

    C populationBased(int interval, double quantile, List<String> mutated);
}
