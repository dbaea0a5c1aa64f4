package dev.troupe.internal.channel;

import dev.troupe.internal.wire.Frame;

/**
 * A deterministic state machine that talks in frames. Its shell, or the simulator, calls it from one thread at a time:
 * any number of inputs, then {@link #flush}. Times are in milliseconds on a monotonic clock.
 */
public interface Core {
    long TICK_MS = 10;

    void receive(Frame frame, long nowMs);

    void tick(long nowMs);

    /** Makes the decisions that the inputs so far call for, and emits their frames. */
    void flush(long nowMs);

    /** Returns whether the core waits for time to pass. One that does not needs no ticks. */
    boolean busy();
}
