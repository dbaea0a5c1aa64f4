package dev.troupe.internal.store.core;

public sealed interface BlobLocation {
    long size();

    record Memory(long offset, long size) implements BlobLocation {}

    /** A file of its own, named after the copy. */
    record Disk(long copy, long size) implements BlobLocation {}
}
