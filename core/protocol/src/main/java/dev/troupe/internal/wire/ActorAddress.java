package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/**
 * What a handle knows of its actor.
 *
 * @param name the key of its record, through which any job finds it; null if only its own job can call it
 */
public record ActorAddress(RefId id, @Nullable String name) {}
