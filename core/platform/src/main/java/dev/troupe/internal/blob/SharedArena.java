package dev.troupe.internal.blob;

import dev.troupe.internal.wire.StoreMessage.InArena;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * This process's one mapping of its node's arena, whose page tables stay warm from blob to blob. It is made at the
 * first claim, and undone once the link has closed and the last claim has ended.
 */
final class SharedArena {
    private @Nullable Arena lifetime;
    private MemorySegment whole = MemorySegment.NULL;
    private int claims;
    private boolean closed;

    /** Returns the granted pages, which are this process's until {@link #clear}; or null if the link has closed. */
    @SuppressWarnings("MustBeClosedChecker") // Closed by unmapIfDone.
    synchronized @Nullable MemorySegment claim(InArena access, long size) throws IOException {
        if (closed) {
            return null;
        }
        if (lifetime == null) {
            Arena fresh = Arena.ofShared();
            whole = MappedFiles.wholeArena(access, fresh);
            lifetime = fresh;
        }
        if (!new ArenaHeader(whole).claim(access.slot(), access.stamp())) {
            return null;
        }
        claims++;
        return whole.asSlice(access.offset(), size);
    }

    synchronized void clear(InArena access) {
        new ArenaHeader(whole).clear(access.slot(), access.stamp());
        claims--;
        unmapIfDone();
    }

    synchronized void close() {
        closed = true;
        unmapIfDone();
    }

    private void unmapIfDone() {
        if (closed && claims == 0 && lifetime != null) {
            lifetime.close();
            lifetime = null;
        }
    }
}
