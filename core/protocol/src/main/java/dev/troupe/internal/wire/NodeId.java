package dev.troupe.internal.wire;

import java.util.HexFormat;

/** One run of a node: the uid of its Pekko cluster member. */
public record NodeId(long value) implements Address {
    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(value);
    }
}
