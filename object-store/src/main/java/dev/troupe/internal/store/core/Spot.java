package dev.troupe.internal.store.core;

/** Where a blob's bytes are. */
public sealed interface Spot {
    long size();

    record Memory(long offset, long size) implements Spot {}

    /** A file of its own, named after the copy. */
    record Disk(long copy, long size) implements Spot {}
}
