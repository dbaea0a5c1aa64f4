package dev.troupe.tune;

import java.util.List;
import java.util.Optional;

/**
 * Chooses what to try. A searcher keeps nothing between calls: it is shown all trials so far, so an experiment that is
 * resumed goes on as if it had never stopped. It runs in the driver; if it throws, so does {@link Experiment#run}.
 *
 * <p>{@code dev.troupe.testkit.SearcherContract} tests an implementation.
 */
@FunctionalInterface
public interface Searcher {
    /** Returns a point of the space, or nothing if none is left to try. The same search gives the same answer. */
    Optional<Params> suggest(Search search);

    /** What a searcher is shown. It is valid during the call only. */
    interface Search {
        Space space();

        /** Returns a number that was drawn when the experiment first ran, for a searcher that has no seed of its own. */
        long seed();

        /** Returns how many suggestions came before this one. Points that the user gave to try first do not count. */
        int number();

        /** Returns every trial so far, oldest first. */
        List<Observation> trials();
    }

    /** A trial, as a searcher sees it. */
    interface Observation {
        Params params();

        /** Returns whether the trial has completed, been stopped or failed. */
        boolean ended();

        /**
         * Returns the last value of the metric, negated if it is maximized, so that lower is better. It is NaN if the
         * trial has failed, has not reported, or reported NaN.
         */
        double loss();

        int iterations();
    }
}
