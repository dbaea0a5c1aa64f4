package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** What a lease is good for. Any work of a shape can run on any lease of that shape. */
public record Shape(Amounts resources, boolean actor, JvmProfile profile, Constraints constraints) {
    public Shape(Amounts resources, boolean actor, JvmProfile profile) {
        this(resources, actor, profile, Constraints.NONE);
    }

    /** A JVM can be kept to some GPUs, or to some memory, only as a whole. */
    public Shape {
        if (resources.get(Amounts.GPU) > 0 || resources.get(Amounts.MEMORY) > 0) {
            profile = profile.asIsolated();
        }
    }

    public Shape with(Amounts other) {
        return new Shape(other, actor, profile, constraints);
    }

    public Shape with(JvmProfile other) {
        return new Shape(resources, actor, other, constraints);
    }

    public Shape with(Constraints other) {
        return new Shape(resources, actor, profile, other);
    }

    public Shape asIsolated() {
        return with(profile.asIsolated());
    }

    public @Nullable GroupAddress group() {
        return constraints.bundle() == null ? null : constraints.bundle().group();
    }
}
