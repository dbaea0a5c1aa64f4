package dev.troupe.internal.wire;

import java.util.HexFormat;

/** A job, and the core in its driver. */
public record JobId(long value) implements Address {
    /** Makes an id from 48 of the given bits, which keeps it short enough to read. */
    public static JobId of(long randomBits) {
        return new JobId(randomBits >>> 16);
    }

    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(value, 12);
    }
}
