package dev.troupe.internal.worker;

import dev.troupe.internal.session.WorkContext;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Interrupts running work, but not within a class's static initializer: a class whose initializer fails can never be
 * used again in this JVM, by any work. The lock is that of the worker's core.
 */
final class Interrupts {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(10);

    /** Long enough for a class that has been loaded to be verified, and its initializer to begin. */
    private static final Duration AFTER_LOADING = Duration.ofMillis(200);

    private final Object lock;
    private volatile boolean anyAsked;

    Interrupts(Object lock) {
        this.lock = lock;
    }

    /** Needs the lock. */
    void interrupt(RunningWork execution) {
        anyAsked = true;
        execution.interrupted = true;
        if (!deliver(execution)) {
            deliverLater(execution, LOOK_AGAIN);
        }
    }

    /** A class is usually initialized right after it is loaded, so an interrupt that has not been acted on waits for that. */
    void classLoaded() {
        if (WorkContext.current() instanceof RunningWork execution && anyAsked) {
            synchronized (lock) {
                if (execution.interrupted && Thread.currentThread().equals(execution.thread) && Thread.interrupted()) {
                    deliverLater(execution, AFTER_LOADING);
                }
            }
        }
    }

    /** Returns whether an interrupt may have broken a class all the same, as one that was loaded earlier. */
    boolean mayHaveCaused(Throwable thrown) {
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        return anyAsked
                && Stream.iterate(thrown, link -> link != null && seen.add(link), Throwable::getCause)
                        .anyMatch(ExceptionInInitializerError.class::isInstance);
    }

    private static boolean deliver(RunningWork execution) {
        Thread thread = execution.thread;
        if (thread == null) {
            return true;
        }
        boolean safe = Stream.of(thread.getStackTrace())
                .noneMatch(frame -> frame.getMethodName().equals("<clinit>"));
        if (safe) {
            thread.interrupt();
        }
        return safe;
    }

    private void deliverLater(RunningWork execution, Duration first) {
        if (execution.interruptDue) {
            return;
        }
        execution.interruptDue = true;
        Thread.ofPlatform().name("troupe-interrupt").daemon().start(() -> {
            for (Duration pause = first; ; pause = LOOK_AGAIN) {
                LockSupport.parkNanos(pause.toNanos());
                synchronized (lock) {
                    if (deliver(execution)) {
                        execution.interruptDue = false;
                        return;
                    }
                }
            }
        });
    }
}
