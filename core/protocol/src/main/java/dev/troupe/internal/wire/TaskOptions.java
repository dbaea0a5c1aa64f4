package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a task is run.
 *
 * @param retryOn names of exception classes
 * @param timeoutMs for each attempt; zero for none
 * @param cacheKey the settings that its result depends on, as parts of a key; null if it is not cached
 * @param backoff null if it is retried at once
 */
public record TaskOptions(
        Shape shape,
        int retries,
        List<String> retryOn,
        long timeoutMs,
        @Nullable String name,
        int priority,
        @Nullable String cacheKey,
        @Nullable Backoff backoff) {
    public record Backoff(long firstMs, long longestMs) {
        /** Returns the pause before a retry, counted from one. */
        public long beforeMs(int retry) {
            return (long) Math.min((double) longestMs, firstMs * Math.pow(2, retry - 1));
        }
    }

    public TaskOptions(
            Shape shape, int retries, List<String> retryOn, long timeoutMs, @Nullable String name, int priority) {
        this(shape, retries, retryOn, timeoutMs, name, priority, null, null);
    }

    public TaskOptions with(Shape other, @Nullable String key) {
        return new TaskOptions(other, retries, retryOn, timeoutMs, name, priority, key, backoff);
    }
}
