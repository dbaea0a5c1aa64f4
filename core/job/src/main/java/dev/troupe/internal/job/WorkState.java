package dev.troupe.internal.job;

/** Where a task, a call or a constructor is: awaiting inputs, queued for a lease, sent as an attempt, or at a step. */
sealed interface WorkState permits InputWait, WorkState.Queued, Attempt, WorkState.Step {
    record Queued(LeasePool pool) implements WorkState {}

    enum Step implements WorkState {
        /** Between two other states, or a call that waits for its turn. */
        READY,
        IN_CACHE_LOOKUP,
        IN_RECORD_LOOKUP,
        BACKING_OFF,
        /** Its outcome is final, and is published once the storage has it. */
        BEING_RECORDED,
        FINISHED
    }
}
