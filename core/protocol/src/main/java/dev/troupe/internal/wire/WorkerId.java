package dev.troupe.internal.wire;

import java.util.HexFormat;

/** One process that runs a job's code. It is the origin of the ids that the process mints. */
public record WorkerId(long value) {
    public static final WorkerId DRIVER = new WorkerId(0);

    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(value, 8);
    }
}
