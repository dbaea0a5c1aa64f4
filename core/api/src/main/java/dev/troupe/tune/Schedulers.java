package dev.troupe.tune;

import dev.troupe.internal.spi.Algorithms;
import java.util.List;

/**
 * The built-in schedulers. All rank NaN last. Each method throws {@link IllegalArgumentException} for a value that makes no
 * sense. Each scheduler's {@code toString} gives its settings, such as {@code asha(20, 1, 4)}.
 */
public final class Schedulers {
    private Schedulers() {}

    private static Algorithms<Searcher, Scheduler> algorithms() {
        return Algorithms.get();
    }

    /** Returns the default scheduler, which lets every trial run to its end. */
    public static Scheduler none() {
        return algorithms().none();
    }

    /** Returns {@code asha(maxIterations, 1, 4)}. */
    public static Scheduler asha(int maxIterations) {
        return asha(maxIterations, 1, 4);
    }

    /**
     * Returns asynchronous successive halving. At iterations {@code grace}, {@code grace * factor} and so on, a trial stops
     * unless it is as good as the best {@code 1 / factor} of those that came by before. All stop at {@code maxIterations}.
     */
    public static Scheduler asha(int maxIterations, int grace, int factor) {
        return asha(maxIterations, grace, factor, true);
    }

    /**
     * As {@link #asha(int, int, int)}.
     *
     * @param stopAtMax false lets the trials that get as far as {@code maxIterations} run to their own end
     */
    public static Scheduler asha(int maxIterations, int grace, int factor, boolean stopAtMax) {
        checkAsha(maxIterations, grace, factor);
        return algorithms().asha(maxIterations, grace, factor, stopAtMax);
    }

    private static void checkAsha(int maxIterations, int grace, int factor) {
        atLeast(1, maxIterations, "ASHA's limit of iterations");
        atLeast(1, grace, "ASHA's grace");
        atLeast(2, factor, "ASHA's factor");
        if (grace > maxIterations) {
            throw new IllegalArgumentException(
                    "ASHA's grace of " + grace + " is above its limit of " + maxIterations + " iterations");
        }
    }

    /**
     * As {@link #asha(int, int, int)}, but a trial that is not among the best {@code 1 / factor} at a milestone is paused. It
     * goes on from its checkpoint once enough worse ones have come by, and is stopped if it is still paused at the end.
     */
    public static Scheduler ashaPausing(int maxIterations, int grace, int factor) {
        checkAsha(maxIterations, grace, factor);
        return algorithms().ashaPausing(maxIterations, grace, factor);
    }

    /**
     * Returns the median stopping rule. From iteration {@code grace} on, a trial stops if its best value is worse than the
     * median of the other trials' means from {@code grace} to the same iteration.
     *
     * @param minTrials how many others must have come as far, for a trial to be judged
     */
    public static Scheduler median(int grace, int minTrials) {
        return median(grace, minTrials, false);
    }

    /** As {@link #median}, but it pauses a trial instead of stopping it, and lets it finish once the others have. */
    public static Scheduler medianPausing(int grace, int minTrials) {
        return median(grace, minTrials, true);
    }

    private static Scheduler median(int grace, int minTrials, boolean pausing) {
        atLeast(0, grace, "the median rule's grace");
        atLeast(1, minTrials, "the median rule's least number of trials");
        return algorithms().median(grace, minTrials, pausing);
    }

    /** Returns {@code hyperBand(maxIterations, 3)}. */
    public static Scheduler hyperBand(int maxIterations) {
        return hyperBand(maxIterations, 3);
    }

    /**
     * Returns HyperBand. Trials fill brackets, each larger and judged earlier than the last. At each of its milestones a
     * bracket's trials pause until all are there, and the best {@code 1 / factor} go on. All stop at {@code maxIterations}.
     * Trials should report checkpoints, or they repeat their iterations after each pause.
     */
    public static Scheduler hyperBand(int maxIterations, int factor) {
        atLeast(1, maxIterations, "HyperBand's limit of iterations");
        atLeast(2, factor, "HyperBand's factor");
        return algorithms().hyperBand(maxIterations, factor);
    }

    /** Returns {@code populationBased(interval, 0.25)}. */
    public static Scheduler populationBased(int interval) {
        return populationBased(interval, 0.25);
    }

    /**
     * Returns population-based training among the trials that run at the same time. Every {@code interval} iterations, a
     * trial in the worst {@code quantile} takes the checkpoint of one in the best, and its parameters with small changes.
     * Only a trial that has reported a checkpoint can be copied.
     *
     * @param quantile above 0, and at most 0.5
     * @param mutated the parameters that may change, or none for all. If one is not in the space, {@link Experiment#run}
     *     throws {@link IllegalArgumentException}.
     */
    public static Scheduler populationBased(int interval, double quantile, String... mutated) {
        atLeast(1, interval, "the interval of population-based training");
        if (!(quantile > 0 && quantile <= 0.5)) {
            throw new IllegalArgumentException(
                    "the quantile of population-based training must be above 0 and at most 0.5, but is " + quantile);
        }
        return algorithms().populationBased(interval, quantile, List.of(mutated));
    }

    private static void atLeast(int least, int value, String what) {
        if (value < least) {
            throw new IllegalArgumentException(what + " must be at least " + least + ", but is " + value);
        }
    }
}
