package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

public record ActorOptions(
        Shape shape,
        int restarts,
        int callRetries,
        int concurrency,
        @Nullable String name,
        boolean detached,
        int priority) {}
