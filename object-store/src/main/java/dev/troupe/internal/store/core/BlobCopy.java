package dev.troupe.internal.store.core;

import dev.troupe.internal.store.core.StoreEvent.ReadAsked;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.StoreReport;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One stay of a blob on this node. */
final class BlobCopy {
    static final long NOWHERE = -1;

    enum Step {
        AWAITING_TURN(false),
        AWAITING_ROOM(false),
        RESERVING(true),
        WRITING(false),
        FETCHING(true),
        CHECKSUMMING(true),
        AT_REST(false),
        SPILLING(true),
        LOADING(true);

        /** Whether the shell is at work on the bytes, which must then stay where they are. */
        final boolean working;

        Step(boolean working) {
            this.working = working;
        }
    }

    final long number;
    final BlobId blob;
    final long size;

    /** The tickets that have been granted the bytes. */
    final Set<Long> holders = new LinkedHashSet<>();

    /** The reads that have not been answered. */
    final Map<Long, ReadAsked> askers = new LinkedHashMap<>();

    Step step = Step.AWAITING_TURN;
    boolean primary;
    boolean whole;
    boolean freed;
    long offset = NOWHERE;
    boolean onDisk;
    int checksum;

    /** The ticket of the write, until it has been answered for the last time or released. */
    @Nullable
    Long writer;

    BlobCopy(long number, BlobId blob, long size) {
        this.number = number;
        this.blob = blob;
        this.size = size;
    }

    boolean inMemory() {
        return offset != NOWHERE;
    }

    /** Whether it may be evicted or spilled now. */
    boolean movable() {
        return step == Step.AT_REST && holders.isEmpty() && !freed;
    }

    BlobLocation location() {
        return inMemory() ? new BlobLocation.Memory(offset, size) : new BlobLocation.Disk(number, size);
    }

    StoreReport.Copy describe() {
        StoreReport.Stage stage =
                freed ? StoreReport.Stage.FREED : whole ? StoreReport.Stage.STORED : StoreReport.Stage.ARRIVING;
        return new StoreReport.Copy(blob, size, primary, inMemory(), onDisk, whole ? holders.size() : 0, stage);
    }
}
