package dev.troupe.internal.store.core;

/** Paces the requests to collect garbage, and the moment that the store then waits before it turns to the disk. */
final class MemoryPressure {
    private static final long GRACE_MILLIS = 100;
    private static final long INTERVAL_MILLIS = 1000;
    private static final long INTERVAL_AFTER_RELIEF_MILLIS = 10;

    private long graceEndMillis = Long.MIN_VALUE;
    private long nextMillis = Long.MIN_VALUE;

    /** Returns true, and starts the grace, if it is time to ask again. */
    boolean press(long now) {
        if (now < nextMillis) {
            return false;
        }
        graceEndMillis = now + GRACE_MILLIS;
        nextMillis = now + INTERVAL_MILLIS;
        return true;
    }

    boolean inGrace(long now) {
        return now < graceEndMillis;
    }

    /** Room came back. If asking did that, it is worth asking again soon; if not, spilling is left to run. */
    void relieved(long now) {
        if (inGrace(now)) {
            graceEndMillis = Math.min(graceEndMillis, now + INTERVAL_AFTER_RELIEF_MILLIS);
            nextMillis = graceEndMillis;
        }
    }

    long nextChangeMillis(long now) {
        return inGrace(now) ? graceEndMillis : nextMillis > now ? nextMillis : now + INTERVAL_MILLIS;
    }
}
