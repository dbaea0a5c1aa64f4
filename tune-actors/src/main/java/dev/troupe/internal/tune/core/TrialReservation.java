package dev.troupe.internal.tune.core;

import dev.troupe.internal.wire.DesiredTrialState;
import org.jspecify.annotations.Nullable;

/** A trial's hold on the cluster, from the request for a group until the group has ended. */
final class TrialReservation {
    final String trial;
    DesiredTrialState desired;

    /** The iteration that the running attempt has reached. */
    int iteration;

    /** Whether the running attempt has got further than any before it. */
    boolean progressed;

    /** The running attempt no longer counts, and is told so at its next report. */
    boolean halted;

    /** What the last worker that the running attempt has lost would make of a failure. A lost node outweighs a crash. */
    DesiredTrialState.@Nullable Phase blame;

    /** Why the last attempt ended. */
    String error = "";

    TrialReservation(String trial, DesiredTrialState desired) {
        this.trial = trial;
        this.desired = desired;
    }

    boolean isRunning() {
        return desired.phase() == DesiredTrialState.Phase.RUNNING;
    }

    boolean isResting() {
        return desired.phase() == DesiredTrialState.Phase.RESTING;
    }

    boolean isWaiting() {
        return !isRunning() && !isResting();
    }

    boolean runs(int attempt) {
        return isRunning() && desired.counts().attempts() == attempt;
    }
}
