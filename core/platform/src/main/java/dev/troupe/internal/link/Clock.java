package dev.troupe.internal.link;

/** The monotonic time that shells give their cores. */
public final class Clock {
    private static final long START_NANOS = System.nanoTime();

    private Clock() {}

    public static long nowMs() {
        return 1 + (System.nanoTime() - START_NANOS) / 1_000_000;
    }
}
