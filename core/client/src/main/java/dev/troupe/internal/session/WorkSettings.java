package dev.troupe.internal.session;

import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Shape;
import org.jspecify.annotations.Nullable;

/**
 * What a builder has been told about where and how work runs.
 *
 * @param priority null if it is the submitting task's
 * @param outsideGroup whether it stays out of the submitting task's placement group
 */
record WorkSettings(
        Shape shape, @Nullable String name, @Nullable Integer priority, boolean outsideGroup) {
    WorkSettings(Shape shape) {
        this(shape, null, null, false);
    }

    WorkSettings with(Shape other) {
        return new WorkSettings(other, name, priority, outsideGroup);
    }

    int priorityOrZero() {
        return priority == null ? 0 : priority;
    }

    /** Fills in what was left open from the work that submits. */
    WorkSettings inheriting(InheritedOptions inheritedOptions) {
        GroupAddress group = outsideGroup || shape.group() != null ? null : inheritedOptions.group();
        Shape inherited = group == null ? shape : shape.with(shape.constraints().in(new BundleId(group, BundleId.ANY)));
        return new WorkSettings(
                inherited, name, priority == null ? inheritedOptions.priority() : priority, outsideGroup);
    }
}
