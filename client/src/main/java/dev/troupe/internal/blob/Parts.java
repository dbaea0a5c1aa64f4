package dev.troupe.internal.blob;

import java.lang.foreign.MemorySegment;
import java.util.Iterator;
import java.util.List;

/** Reads a list of segments as one run of bytes. */
final class Parts {
    // A copy can be neither interrupted nor stopped for a collection, so each is kept short.
    private static final long STEP_BYTES = 8 << 20;

    private final Iterator<MemorySegment> rest;
    private MemorySegment current = MemorySegment.NULL;

    Parts(List<MemorySegment> parts) {
        rest = parts.iterator();
    }

    /** Fills the target with the next bytes. */
    void copyTo(MemorySegment target) throws InterruptedException {
        for (long done = 0; done < target.byteSize(); ) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            while (current.byteSize() == 0) {
                current = rest.next();
            }
            long step = Math.min(STEP_BYTES, Math.min(current.byteSize(), target.byteSize() - done));
            MemorySegment.copy(current, 0, target, done, step);
            current = current.asSlice(step);
            done += step;
        }
    }
}
