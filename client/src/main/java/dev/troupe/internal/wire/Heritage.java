package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** What the tasks and actors that some work starts take from it, unless they say otherwise. */
public record Heritage(@Nullable GroupAddress group, int priority) {
    /** Returns null if there is nothing to inherit, as is so for most tasks. */
    public static @Nullable Heritage of(Shape shape, int priority) {
        return shape.group() == null && priority == 0 ? null : new Heritage(shape.group(), priority);
    }
}
