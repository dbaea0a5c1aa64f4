package dev.troupe.internal.job;

import java.util.ArrayDeque;
import java.util.Deque;

/** The time of the event that the job is handling, and the steps that wait for the current one to end. */
final class EventLoop {
    long nowMs;

    private final Deque<Runnable> deferred = new ArrayDeque<>();

    /** Defers a step, so that a chain of any length needs no deep stack. */
    void later(Runnable step) {
        deferred.add(step);
    }

    void runDeferred() {
        for (Runnable step = deferred.poll(); step != null; step = deferred.poll()) {
            step.run();
        }
    }
}
