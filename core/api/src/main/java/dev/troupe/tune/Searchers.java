package dev.troupe.tune;

import dev.troupe.internal.spi.Algorithms;
import java.util.OptionalLong;

/**
 * The built-in searchers. One that is given no seed uses {@link Searcher.Search#seed}. None of them runs out of points.
 * Each one's {@code toString} gives its settings, such as {@code tpe(42)}.
 */
public final class Searchers {
    private Searchers() {}

    private static Algorithms<Searcher, Scheduler> algorithms() {
        return Algorithms.get();
    }

    /**
     * Returns the default searcher. It walks the grid, the last parameter changing fastest, and draws the other parameters
     * at random. After the last grid point it starts again, with new draws.
     */
    public static Searcher grid() {
        return algorithms().grid(OptionalLong.empty());
    }

    /** As {@link #grid()}, with a seed of its own. */
    public static Searcher grid(long seed) {
        return algorithms().grid(OptionalLong.of(seed));
    }

    /** Returns a searcher that draws every parameter at random. It takes a grid for a choice. */
    public static Searcher random() {
        return algorithms().random(OptionalLong.empty());
    }

    /** As {@link #random()}, with a seed of its own. */
    public static Searcher random(long seed) {
        return algorithms().random(OptionalLong.of(seed));
    }

    /**
     * Returns a multivariate tree-structured Parzen estimator. It draws at random until ten trials have ended, and then
     * looks near the best ones, and away from those that did badly, failed or are still running. It takes a grid for a
     * choice.
     */
    public static Searcher tpe() {
        return algorithms().tpe(OptionalLong.empty());
    }

    /** As {@link #tpe()}, with a seed of its own. What it suggests also depends on the order in which trials end. */
    public static Searcher tpe(long seed) {
        return algorithms().tpe(OptionalLong.of(seed));
    }

    /**
     * Returns a Gaussian-process searcher, which gets the most out of up to a few hundred trials. It models each objective
     * and constraint, and expects running trials to end a little worse than it predicts. It takes a grid for a choice.
     */
    public static Searcher gp() {
        return algorithms().gp(OptionalLong.empty());
    }

    /** As {@link #gp()}, with a seed of its own. What it suggests also depends on the order in which trials end. */
    public static Searcher gp(long seed) {
        return algorithms().gp(OptionalLong.of(seed));
    }

    /**
     * Returns CMA-ES with restarts, for many hundreds of trials over numbers. It learns how they depend on each other, and
     * how often to take each value of a choice or a grid.
     */
    public static Searcher cmaEs() {
        return algorithms().cmaEs(OptionalLong.empty());
    }

    /** As {@link #cmaEs()}, with a seed of its own. What it suggests also depends on the order in which trials end. */
    public static Searcher cmaEs(long seed) {
        return algorithms().cmaEs(OptionalLong.of(seed));
    }

    /**
     * Returns a searcher that picks among {@link #gp()}, {@link #tpe()} and {@link #cmaEs()} for each trial, by the space,
     * the number of trials so far and the number that is planned. If the loss has plateaus, it also varies the best trials directly.
     */
    public static Searcher auto() {
        return algorithms().auto(OptionalLong.empty());
    }

    /** As {@link #auto()}, with a seed of its own. What it suggests also depends on the order in which trials end. */
    public static Searcher auto(long seed) {
        return algorithms().auto(OptionalLong.of(seed));
    }
}
