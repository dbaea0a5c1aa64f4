package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** What a ref or a handle points at. A task is known by its first result's id. The minting process asks nobody. */
public record RefId(long job, long origin, long number) {
    /** Returns the id of a later result of the same task. */
    public RefId plus(int index) {
        return index == 0 ? this : new RefId(job, origin, number + index);
    }

    @Override
    public int hashCode() {
        return (int) (origin * 31 + number);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RefId that && number == that.number && origin == that.origin && job == that.job;
    }

    @Override
    public String toString() {
        return new JobId(job) + (origin == 0 ? "" : "-" + new WorkerId(origin)) + "-" + number;
    }
}
