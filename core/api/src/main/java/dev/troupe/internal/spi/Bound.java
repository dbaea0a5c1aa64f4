package dev.troupe.internal.spi;

import org.jspecify.annotations.Nullable;

/** A user's function with its last argument. It is here because users' class loaders see only the API. */
public record Bound(Object function, @Nullable Object last) {}
