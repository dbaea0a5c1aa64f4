package dev.troupe.internal.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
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
        return Uninterruptibles.awaitUninterruptibly(ended, atMost.toNanos(), TimeUnit.NANOSECONDS);
    }

    static void until(Thread thread, Duration atMost) {
        if (!thread.equals(Thread.currentThread())) {
            Uninterruptibles.joinUninterruptibly(thread, atMost.toNanos(), TimeUnit.NANOSECONDS);
        }
    }
}
