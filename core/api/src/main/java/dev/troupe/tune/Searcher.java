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

        /** Returns how many trials are planned in all, or {@link Integer#MAX_VALUE} if that is not known. */
        default int budget() {
            return Integer.MAX_VALUE;
        }

        /** Returns every trial so far, oldest first. */
        List<Observation> trials();
    }

    /** A trial, as a searcher sees it. */
    interface Observation {
        Params params();

        /** Returns whether the trial has completed, been stopped or failed. */
        boolean ended();

        /** Returns whether the scheduler has paused the trial, which may then never go on. */
        default boolean paused() {
            return false;
        }

        /**
         * Returns the value of the first objective, negated if it is maximized, so that lower is better. It is NaN if the
         * trial has failed, has not reported, or reported NaN.
         */
        double loss();

        /** Returns a loss for each objective, in the order in which they were named. */
        default List<Double> losses() {
            return List.of(loss());
        }

        /** Returns for each constraint how far the trial is beyond its limit: zero or less if it is met, NaN if unknown. */
        default List<Double> excesses() {
            return List.of();
        }

        int iterations();
    }
}
