package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/**
 * One value of a stream, on its way to the reader.
 *
 * @param digest of this value and all before it
 * @param value null if it is large or contains refs
 * @param ref stands for it in that case. The receiver holds it once.
 */
public record StreamItem(
        long digest,
        Payload.@Nullable Inline value,
        @Nullable RefId ref) {
    /** A producer waits once twice this much is unread. */
    public static final long HALF_WINDOW = 8 << 20;

    /** Returns what a value counts for in the window. A small one lies in the driver's heap, and counts for more. */
    public static long shareOf(Payload value) {
        return value instanceof Payload.Stored stored ? stored.size() : 16L * (64 + value.weight());
    }

    int weight() {
        return 40 + (value == null ? 0 : value.weight());
    }
}
