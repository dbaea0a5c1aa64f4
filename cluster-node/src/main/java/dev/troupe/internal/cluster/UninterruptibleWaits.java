package dev.troupe.internal.cluster;

import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Bounded waits that an interrupt does not cut short, for threads that must finish tidying up. */
final class UninterruptibleWaits {
    private UninterruptibleWaits() {}

    /** Returns whether the stage has ended, in any way, within the time. */
    static boolean until(CompletionStage<?> stage, Duration atMost) {
        CountDownLatch ended = new CountDownLatch(1);
        // Without an executor, a stage that comes from Scala would start a thread of the common pool.
        stage.whenCompleteAsync((_, _) -> ended.countDown(), Runnable::run);
        return patiently(atMost, nanos -> ended.await(nanos, TimeUnit.NANOSECONDS));
    }

    static boolean until(Thread thread, Duration atMost) {
        return !thread.equals(Thread.currentThread())
                && (!thread.isAlive() || patiently(atMost, nanos -> thread.join(Duration.ofNanos(nanos))));
    }

    private interface Wait {
        boolean forNanos(long nanos) throws InterruptedException;
    }

    private static boolean patiently(Duration atMost, Wait wait) {
        long deadline = System.nanoTime() + atMost.toNanos();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return wait.forNanos(deadline - System.nanoTime());
                } catch (InterruptedException _) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
