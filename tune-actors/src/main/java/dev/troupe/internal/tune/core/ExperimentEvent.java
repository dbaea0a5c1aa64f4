package dev.troupe.internal.tune.core;

import dev.troupe.internal.wire.TrialUpdate;

/** What the shell tells the core. */
public sealed interface ExperimentEvent {
    /** The run begins. The state has all that earlier runs did. */
    record Began() implements ExperimentEvent {}

    /** Word from the job. A report's checkpoint has arrived by now, and can be kept under the report's ticket. */
    record Heard(TrialUpdate news, long atMs) implements ExperimentEvent {}

    /** An attempt's task has ended. The error is empty if it returned. */
    record Finished(String trial, int attempt, Ending ending, String error) implements ExperimentEvent {}

    enum Ending {
        RETURNED,
        THREW,
        /** Its worker has ended. */
        DIED,
        /** Its group or an object that it needed is gone. */
        DEPRIVED
    }

    /** The run ends now. A later one goes on with the trials that have not ended. */
    record Interrupted() implements ExperimentEvent {}
}
