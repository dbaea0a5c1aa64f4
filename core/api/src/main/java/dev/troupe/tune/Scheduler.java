package dev.troupe.tune;

import java.util.List;

/**
 * Decides when trials stop, pause and go on. It runs in the driver; if it throws, so does {@link Experiment#run}.
 *
 * <p>{@code dev.troupe.testkit.SchedulerContract} tests an implementation.
 */
@FunctionalInterface
public interface Scheduler {
    /**
     * Returns a schedule that has heard nothing yet. When an experiment is resumed, a new schedule hears all that the last
     * one did, so it must decide from those calls and the seed alone.
     *
     * @param seed a number that was drawn when the experiment first ran
     */
    Schedule start(Space space, long seed);

    /**
     * One experiment's schedule, which is called from one thread. Each call returns decisions about any trials; a trial
     * of which nothing is said goes on as it was. A decision about a trial that has ended is ignored.
     */
    interface Schedule {
        /** A trial is about to run for the first time. */
        default List<Decision> added(String trial, Params params) {
            return List.of();
        }

        /**
         * A trial has reported, and waits. Its iterations count from 1, and arrive in order and once each, even if it
         * repeats some after a restart. Those that lack the metric are left out.
         *
         * @param loss the metric, negated if it is maximized, so that lower is better; it may be NaN
         * @param checkpointed whether the trial has a checkpoint by now
         */
        List<Decision> reported(String trial, int iteration, double loss, boolean checkpointed);

        /** A trial has ended, for any reason, this schedule's decision included. */
        default List<Decision> ended(String trial, TrialResult.Status status) {
            return List.of();
        }

        /**
         * All trials that are left are paused, and none will be added. If this resumes or stops none of them, all are
         * stopped, so that every experiment ends.
         */
        default List<Decision> stalled() {
            return List.of();
        }
    }
}
