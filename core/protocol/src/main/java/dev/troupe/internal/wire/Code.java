package dev.troupe.internal.wire;

import java.util.List;

/** A job's class path, in order. */
public record Code(List<Entry> entries) {
    public sealed interface Entry {}

    /** A jar, or a folder packed as one, known by the SHA-256 of its bytes in hexadecimal. */
    public record Shipped(String hash) implements Entry {}

    /** A jar or a folder on the node's own disk. Only an embedded cluster's driver has these. */
    public record Local(String path) implements Entry {}
}
