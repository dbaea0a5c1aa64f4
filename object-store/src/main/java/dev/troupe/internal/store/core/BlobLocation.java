package dev.troupe.internal.store.core;

/** Where a blob's bytes are. */
public sealed interface BlobLocation {
    long size();

    record Memory(long offset, long size) implements BlobLocation {}

    /** A file of its own, named after the copy. */
    record Disk(long copy, long size) implements BlobLocation {}
}
