package dev.troupe.internal.wire;

import java.util.List;
import java.util.stream.Stream;

/** A job's class path, in order. */
public record Code(List<Entry> entries) {
    public List<String> hashes() {
        return entries.stream()
                .flatMap(entry -> entry instanceof Shipped it ? Stream.of(it.hash) : Stream.empty())
                .toList();
    }

    public List<String> paths() {
        return entries.stream()
                .flatMap(entry -> entry instanceof Local it ? Stream.of(it.path) : Stream.empty())
                .toList();
    }

    public sealed interface Entry {}

    /** A jar, or a folder packed as one, known by the SHA-256 of its bytes in hexadecimal. */
    public record Shipped(String hash) implements Entry {}

    /** A jar or a folder on the node's own disk. Only an embedded cluster's driver has these. */
    public record Local(String path) implements Entry {}
}
