package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/**
 * What a handle knows of its placement group: enough to find its record.
 *
 * @param trial the trial that has reserved it, and stands in for its record
 */
public record GroupAddress(
        RefId id, @Nullable String name, @Nullable TrialId trial) {
    public GroupAddress(RefId id, @Nullable String name) {
        this(id, name, null);
    }

    public RecordId record() {
        return trial == null ? new RecordId(RecordId.Kind.GROUP, toString()) : trial.record();
    }

    @Override
    public String toString() {
        return name == null ? id.toString() : name;
    }
}
