package dev.troupe.internal.blob;

import dev.troupe.internal.wire.BlobId;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Makes views, and remembers the retained ones for as long as the collector leaves them. */
final class BlobViews {
    // Weak, so that a mapping which serves repeated reads holds no room that its first reader would not have held.
    private final Map<BlobId, WeakReference<MemorySegment>> retained = new ConcurrentHashMap<>();

    /** Returns a view of a blob that this process still has mapped, if any. */
    @Nullable
    View find(BlobId blob) {
        WeakReference<MemorySegment> known = retained.get(blob);
        MemorySegment bytes = known == null ? null : known.get();
        return bytes == null ? null : new Retained(bytes);
    }

    /**
     * Makes a view of bytes that stay in place until {@code letGo} is run.
     *
     * @param remap maps the same bytes again; null if they can only be copied
     */
    View of(BlobId blob, MemorySegment bytes, @Nullable Remap remap, Runnable letGo) {
        return new Pinned(blob, bytes.asReadOnly(), remap, letGo);
    }

    interface Remap {
        MemorySegment within(Arena lifetime) throws IOException;
    }

    /** Starts its thread at the first retained view. Views outlive links, so the thread belongs to the process. */
    private static final class Collected {
        static final Cleaner CLEANER =
                Cleaner.create(Thread.ofPlatform().name("troupe-view-cleaner").factory());
    }

    private record Retained(MemorySegment bytes) implements View {
        @Override
        public MemorySegment retain() {
            return bytes;
        }

        @Override
        public void close() {}
    }

    private final class Pinned implements View {
        private final BlobId blob;
        private final MemorySegment bytes;
        private final @Nullable Remap remap;
        private final Runnable leave;
        private final AtomicInteger users = new AtomicInteger(1);
        private @Nullable MemorySegment lasting;
        private boolean closed;

        Pinned(BlobId blob, MemorySegment bytes, @Nullable Remap remap, Runnable letGo) {
            this.blob = blob;
            this.bytes = bytes;
            this.remap = remap;
            this.leave = lastOneOut(users, letGo);
        }

        @Override
        public synchronized MemorySegment bytes() {
            checkOpen();
            return bytes;
        }

        @Override
        public synchronized MemorySegment retain() {
            checkOpen();
            if (lasting == null) {
                lasting = mapOrCopy();
            }
            return lasting;
        }

        /** A mapping of its own gives the segment a scope of its own, which each slice and buffer keeps reachable. */
        private MemorySegment mapOrCopy() {
            if (remap == null || bytes.byteSize() == 0) {
                return MappedFiles.lastingCopy(bytes);
            }
            MemorySegment mapped;
            try {
                mapped = remap.within(Arena.ofAuto());
            } catch (IOException nodeHasGone) {
                return MappedFiles.lastingCopy(bytes);
            }
            users.incrementAndGet();
            remember(blob, mapped, leave);
            return mapped;
        }

        @Override
        public synchronized void close() {
            if (!closed) {
                closed = true;
                lasting = null;
                leave.run();
            }
        }

        private void checkOpen() {
            if (closed) {
                throw new IllegalStateException("the view of blob " + blob + " is closed");
            }
        }
    }

    private void remember(BlobId blob, MemorySegment mapped, Runnable leave) {
        WeakReference<MemorySegment> known = new WeakReference<>(mapped);
        retained.put(blob, known);
        Collected.CLEANER.register(mapped.scope(), () -> {
            retained.remove(blob, known);
            leave.run();
        });
    }

    private static Runnable lastOneOut(AtomicInteger users, Runnable letGo) {
        return () -> {
            if (users.decrementAndGet() == 0) {
                letGo.run();
            }
        };
    }
}
