package dev.troupe.internal.wire;

import java.util.HexFormat;
import java.util.Optional;

public record JobId(long value) implements Address {
    /** Makes an id from 48 of the given bits, which keeps it short enough to read. */
    public static JobId of(long randomBits) {
        return new JobId(randomBits >>> 16);
    }

    public static Optional<JobId> parse(String text) {
        return text.matches("[0-9a-fA-F]{12}") ? Optional.of(new JobId(Long.parseLong(text, 16))) : Optional.empty();
    }

    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(value, 12);
    }
}
