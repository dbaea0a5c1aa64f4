package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a task is run.
 *
 * @param retryOn names of exception classes
 * @param timeoutMs for each attempt; zero for none
 */
public record TaskOptions(
        Shape shape,
        int retries,
        List<String> retryOn,
        long timeoutMs,
        @Nullable String name,
        int priority) {}
