package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** What a handle knows of its placement group: enough to find its record. */
public record GroupAddress(RefId id, @Nullable String name) {
    public RecordId record() {
        return new RecordId(RecordId.Kind.GROUP, toString());
    }

    @Override
    public String toString() {
        return name == null ? id.toString() : name;
    }
}
