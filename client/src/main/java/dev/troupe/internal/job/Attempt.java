package dev.troupe.internal.job;

/** One sending of a task to a lease. It stays there until the worker reports on it or is lost. */
final class Attempt {
    final Task task;
    final Lease lease;

    /** When its timeout runs out; zero if it has none, or has not started. */
    long deadlineMs;

    Attempt(Task task, Lease lease) {
        this.task = task;
        this.lease = lease;
    }

    /** Returns whether its report counts. It does not once it has been cancelled or has timed out. */
    boolean isCurrent() {
        return equals(task.attempt);
    }
}
