package dev.troupe.internal.store.core;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import java.util.List;

/**
 * What happens to a store. A <i>ticket</i> numbers one write or read. A <i>copy</i> numbers one stay of a blob on this
 * node, since a freed blob can arrive again while its old bytes are still being read.
 */
public sealed interface StoreEvent {
    record WriteAsked(long ticket, BlobId blob, long size) implements StoreEvent {}

    record WriteEnded(long ticket) implements StoreEvent {}

    /** A read {@code forPeer} needs no room: it neither fetches nor restores, so two full nodes can serve each other. */
    record ReadAsked(long ticket, BlobId blob, long size, List<NodeId> sources, boolean forPeer)
            implements StoreEvent {}

    /** The ticket's holder will not touch the bytes again, whether or not it was granted them. */
    record Released(long ticket) implements StoreEvent {}

    record Freed(List<BlobId> blobs) implements StoreEvent {}

    record Promoted(BlobId blob) implements StoreEvent {}

    record JobEnded(JobId job) implements StoreEvent {}

    record TimePassed() implements StoreEvent {}

    /** A {@link StoreEffect.Work} succeeded. Work that ends with bytes in a file gives their checksum. */
    record WorkDone(long copy, int checksum) implements StoreEvent {}

    record WorkFailed(long copy, Fault fault, String reason) implements StoreEvent {}

    enum Fault {
        /** The source of a fetch did not give the blob. */
        SOURCE,
        /** A spill file is missing, or does not hold what was written to it. */
        CORRUPT,
        /** This machine failed us, as with a full disk. */
        LOCAL
    }
}
