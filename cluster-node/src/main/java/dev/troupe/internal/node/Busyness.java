package dev.troupe.internal.node;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Whether the node holds any lease, for a thread that sleeps while it holds none. */
final class Busyness {
    private volatile boolean busy;

    /** Only one thread at a time may call this. */
    void set(boolean now) {
        if (busy != now) {
            synchronized (this) {
                busy = now;
                notifyAll();
            }
        }
    }

    boolean isBusy() {
        return busy;
    }

    /** Returns once the node is busy, or the time is over. */
    synchronized void await(Duration most) throws InterruptedException {
        long endNanos = System.nanoTime() + most.toNanos();
        for (long left = most.toNanos(); !busy && left > 0; left = endNanos - System.nanoTime()) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }
}
