package dev.troupe.internal.wire;

import static java.util.Objects.requireNonNull;

/**
 * All that an experiment wants of a trial, so that a trial which has lost its head needs nothing else.
 *
 * @param version a higher one replaces a lower one
 * @param counts the counts of attempts and failures that the trial last reported
 */
public record DesiredTrialState(long version, GroupSpec group, Phase phase, AttemptCounts counts, int maxFailures) {
    /** Where the trial is, as the experiment sees it. The last three say how its attempt has ended. */
    public enum Phase {
        /** It should start an attempt. */
        WANTED,
        RUNNING,
        /** It has ended or is paused, and should give its group back. */
        RESTING,
        /** It threw, or crashed a JVM that it had to itself. */
        FAILED,
        /** A JVM that it shared has crashed. */
        SUSPECTED,
        /** It lost a node or a worker through no fault of its own. */
        LOST
    }

    /**
     * A trial's history.
     *
     * @param losses those since it last made progress
     * @param isolated whether its attempts get a JVM to themselves
     */
    public record AttemptCounts(int attempts, int failures, int losses, boolean isolated) {}

    public TrialId trial() {
        return requireNonNull(group.address().trial());
    }
}
