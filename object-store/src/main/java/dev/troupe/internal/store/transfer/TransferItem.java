package dev.troupe.internal.store.transfer;

import dev.troupe.internal.wire.BlobId;

public sealed interface TransferItem {
    record OfBlob(BlobId blob, long size) implements TransferItem {}

    record OfCode(String hash) implements TransferItem {}
}
