package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** A lease, numbered by the ledger that granted it. */
public record LeaseId(long epoch, long number) {
    @Override
    public int hashCode() {
        return (int) (epoch * 0x9E3779B9L + number);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LeaseId that && number == that.number && epoch == that.epoch;
    }

    @Override
    public String toString() {
        return epoch + "." + number;
    }
}
