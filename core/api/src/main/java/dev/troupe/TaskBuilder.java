package dev.troupe;

import java.time.Duration;

/** Options for tasks. Immutable and reusable. */
public interface TaskBuilder extends WorkBuilder<TaskBuilder>, Submitter {
    /**
     * Sets how often the task runs again after it has crashed its worker, or thrown what {@link #retryOn} names. With
     * zero the task runs at most once, whatever fails.
     */
    TaskBuilder retries(int count);

    /** Also retries when the task throws this type or a subtype. {@link TaskTimeoutException} covers its timeout. */
    TaskBuilder retryOn(Class<? extends Throwable> type);

    /** Waits this long before the first retry, and twice as long before each next one, up to the longest. A lost node's tasks do not wait. */
    TaskBuilder backoff(Duration first, Duration longest);

    /** Interrupts an attempt that has run this long, and fails the task with {@link TaskTimeoutException}. */
    TaskBuilder timeout(Duration limit);

    /** Starts the task only once these have succeeded, without fetching their values. If one fails, so does the task. */
    TaskBuilder after(Ref<?>... refs);

    /**
     * Keeps the task's result on the driver's disk, and does not run a task whose result is there, in this run or a
     * later one. Tasks share an entry only if they have the same version, captures, arguments and options for their
     * JVM, could run the same code, and read the same variables and files; commands only if their programs, packages,
     * the files that they use and their environments are the same. A task that asks a server, or whose files cannot be
     * told, runs uncached. {@link Ref#explain} says why one missed. Failures are not kept.
     *
     * <p>Submitting throws {@link IllegalArgumentException} if the function captures a ref, an actor or a group.
     */
    TaskBuilder cached(String version);
}
