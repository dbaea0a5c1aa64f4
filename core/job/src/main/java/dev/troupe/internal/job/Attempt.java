package dev.troupe.internal.job;

import org.jspecify.annotations.Nullable;

/** One sending of a task to a lease. It stays there until the worker reports on it or is lost. */
final class Attempt implements WorkState {
    final JobTask task;
    final JobLease lease;

    /** Its worker started it, on the lease of its parent. */
    boolean nested;

    /** It is a call that has returned a stage, and takes up no room in its actor. */
    boolean deferred;

    /** When its timeout runs out; zero if it has none, or has not started. */
    long deadlineMs;

    /** When it was sent, if it has a timeout and has not started; otherwise null. */
    @Nullable
    Long unstartedSinceMs;

    /** Where the cache will keep its results, if that depends on its node; null until the node has been heard. */
    @Nullable
    String cacheEntry;

    Attempt(JobTask task, JobLease lease) {
        this.task = task;
        this.lease = lease;
    }

    /** Returns whether its report counts. It does not once it has been cancelled or has timed out. */
    boolean isCurrent() {
        return equals(task.state);
    }
}
