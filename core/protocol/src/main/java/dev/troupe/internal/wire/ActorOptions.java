package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** How an actor is run. */
public record ActorOptions(
        Shape shape,
        int restarts,
        int callRetries,
        int concurrency,
        @Nullable String name,
        boolean detached,
        int priority) {}
