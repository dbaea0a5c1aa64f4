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

    /** Interrupts an attempt that has run this long, and fails the task with {@link TaskTimeoutException}. */
    TaskBuilder timeout(Duration limit);

    /** Starts the task only once these have succeeded, without fetching their values. If one fails, so does the task. */
    TaskBuilder after(Ref<?>... refs);
}
