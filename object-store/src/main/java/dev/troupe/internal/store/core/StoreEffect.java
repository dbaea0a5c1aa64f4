package dev.troupe.internal.store.core;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import java.util.List;

public sealed interface StoreEffect {
    sealed interface Answer extends StoreEffect {
        long ticket();
    }

    /** The bytes stay at the location until the ticket is released, or its write has ended. */
    record Grant(long ticket, BlobLocation location) implements Answer {}

    /** Ends a write's ticket. */
    record Confirm(long ticket) implements Answer {}

    /** Ends a ticket. */
    record Refuse(long ticket, boolean full, String reason) implements Answer {}

    /** Slow work, one at a time for a copy, which always ends in {@code WorkDone} or {@code WorkFailed}. */
    sealed interface Work extends StoreEffect {
        long copy();
    }

    /** Have the system commit the pages, so that touching them through a mapping cannot fault. */
    record Reserve(long copy, BlobLocation location) implements Work {}

    record Fetch(long copy, BlobId blob, NodeId source, BlobLocation into) implements Work {}

    record Checksum(long copy, BlobLocation.Disk file) implements Work {}

    record Spill(long copy, BlobLocation.Memory from) implements Work {}

    /** Check a spill file, and copy it to {@code into} if that is in memory. */
    record Load(long copy, BlobLocation into, int checksum) implements Work {}

    record CancelFetch(long copy) implements StoreEffect {}

    record DeleteFile(long copy) implements StoreEffect {}

    record TellCopied(BlobId blob) implements StoreEffect {}

    record TellDropped(BlobId blob) implements StoreEffect {}

    record Press(List<JobId> jobs) implements StoreEffect {}

    /** Replaces any earlier request for a {@code TimePassed}. */
    record WakeAt(long millis) implements StoreEffect {}
}
