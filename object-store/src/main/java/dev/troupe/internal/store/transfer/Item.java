package dev.troupe.internal.store.transfer;

import dev.troupe.internal.wire.BlobId;

/** What one node asks of another. */
public sealed interface Item {
    record OfBlob(BlobId blob, long size) implements Item {}

    record OfCode(String hash) implements Item {}
}
