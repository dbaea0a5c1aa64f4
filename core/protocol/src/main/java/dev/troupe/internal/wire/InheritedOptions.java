package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** What the tasks and actors that some work starts take from it, unless they say otherwise. */
public record InheritedOptions(@Nullable GroupAddress group, int priority) {
    /** Returns null if there is nothing to inherit, as is so for most tasks. */
    public static @Nullable InheritedOptions of(Shape shape, int priority) {
        return shape.group() == null && priority == 0 ? null : new InheritedOptions(shape.group(), priority);
    }
}
