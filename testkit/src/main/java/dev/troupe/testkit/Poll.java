package dev.troupe.testkit;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

final class Poll {
    private static final long LONGEST_PAUSE_NANOS = 100_000_000;

    private Poll() {}

    /** Returns whether the condition came true in time. An interrupt ends the wait, and stays set. */
    static boolean until(Duration patience, BooleanSupplier condition) {
        long deadline = System.nanoTime() + patience.toNanos();
        for (long pause = 1_000_000; !condition.getAsBoolean(); pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
            if (System.nanoTime() - deadline > 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(pause);
        }
        return true;
    }
}
