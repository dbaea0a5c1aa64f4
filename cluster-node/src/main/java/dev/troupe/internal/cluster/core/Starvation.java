package dev.troupe.internal.cluster.core;

/**
 * Estimates how many times longer than usual this process takes to answer, from its machine's load and from how late its
 * own timer fires. The timer shows what the load does not: a throttled container, swapping, a long garbage collection.
 */
public final class Starvation {
    static final double MOST = 16;

    /** Runnable threads for each core that a machine bears without delaying anyone much. */
    private static final double BEARABLE_LOAD = 2;

    /** One pause, however long, says little about the next. */
    private static final double MOST_FROM_LATENESS = 4;

    private static final long REMEMBERED_MS = 30_000;

    private double peak = 1;
    private long peakAtMs;

    public void sampled(double loadPerCore, long timerLateMs, long nowMs) {
        double fromLateness = Math.min(1 + timerLateMs / 1000.0, MOST_FROM_LATENESS);
        double now = Math.clamp(Math.max(loadPerCore / BEARABLE_LOAD, fromLateness), 1, MOST);
        if (now >= peak || nowMs - peakAtMs > REMEMBERED_MS) {
            peak = now;
            peakAtMs = nowMs;
        }
    }

    /** Returns a factor from 1 to {@link #MOST}. */
    public double slowdown() {
        return peak;
    }
}
