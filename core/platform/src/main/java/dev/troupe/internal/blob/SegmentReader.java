package dev.troupe.internal.blob;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

final class SegmentReader {
    // A copy can be neither interrupted nor stopped for a collection, so each is kept short.
    private static final long STEP_BYTES = 8 << 20;

    /** One core cannot use all the memory's bandwidth, so a large part is copied by several, this much at a time. */
    private static final long ROUND_BYTES = 256 << 20;

    private static final int MOST_LANES = Math.min(4, Runtime.getRuntime().availableProcessors());

    private static final Executor LANE =
            copy -> Thread.ofPlatform().name("troupe-copy").daemon().start(copy);

    private final Iterator<MemorySegment> rest;
    private MemorySegment current = MemorySegment.NULL;

    SegmentReader(List<MemorySegment> parts) {
        rest = parts.iterator();
    }

    void copyTo(MemorySegment target) throws InterruptedException {
        for (long done = 0; done < target.byteSize(); ) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            while (current.byteSize() == 0) {
                current = rest.next();
            }
            long step = Math.min(ROUND_BYTES, Math.min(current.byteSize(), target.byteSize() - done));
            copyInLanes(current.asSlice(0, step), target.asSlice(done, step));
            current = current.asSlice(step);
            done += step;
        }
    }

    private static void copyInLanes(MemorySegment from, MemorySegment to) {
        int lanes = Math.clamp(from.byteSize() / STEP_BYTES, 1, MOST_LANES);
        if (lanes > 1 && !isShared(from, to)) {
            lanes = 1;
        }
        long share = from.byteSize() / lanes;
        CompletableFuture<?>[] others = new CompletableFuture<?>[lanes - 1];
        Arrays.setAll(
                others,
                lane -> CompletableFuture.runAsync(() -> copy(from, to, lane * share, (lane + 1) * share), LANE));
        try {
            copy(from, to, others.length * share, from.byteSize());
        } finally {
            // Whatever happens, no lane may write once the caller has let go of the target.
            CompletableFuture.allOf(others).join();
        }
    }

    private static boolean isShared(MemorySegment from, MemorySegment to) {
        Thread other = Thread.ofPlatform().unstarted(() -> {});
        return from.isAccessibleBy(other) && to.isAccessibleBy(other);
    }

    private static void copy(MemorySegment from, MemorySegment to, long start, long end) {
        for (long at = start; at < end; at += STEP_BYTES) {
            MemorySegment.copy(from, at, to, at, Math.min(STEP_BYTES, end - at));
        }
    }
}
