package dev.troupe.internal.blob;

import static dev.troupe.internal.wire.StoreMessage.CHUNK_BYTES;
import static dev.troupe.internal.wire.StoreMessage.NO_PID;
import static dev.troupe.internal.wire.StoreMessage.WINDOW_CHUNKS;

import dev.troupe.StoreFullException;
import dev.troupe.internal.blob.PendingRequests.Request;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.StoreMessage;
import dev.troupe.internal.wire.StoreMessage.Abort;
import dev.troupe.internal.wire.StoreMessage.Access;
import dev.troupe.internal.wire.StoreMessage.Create;
import dev.troupe.internal.wire.StoreMessage.Data;
import dev.troupe.internal.wire.StoreMessage.Granted;
import dev.troupe.internal.wire.StoreMessage.InArena;
import dev.troupe.internal.wire.StoreMessage.InFile;
import dev.troupe.internal.wire.StoreMessage.Open;
import dev.troupe.internal.wire.StoreMessage.OverLink;
import dev.troupe.internal.wire.StoreMessage.Read;
import dev.troupe.internal.wire.StoreMessage.Release;
import dev.troupe.internal.wire.StoreMessage.Reply;
import dev.troupe.internal.wire.StoreMessage.Seal;
import dev.troupe.internal.wire.StoreMessage.Sealed;
import dev.troupe.internal.wire.StoreMessage.Write;
import dev.troupe.internal.wire.StoreMessage.Written;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads blobs in the store of the node at the other end of a link. Safe for any thread.
 *
 * <p>The node takes chunks for any grant. So a process that turns out to be unable to map the node's memory, as in
 * another container, goes on through the link.
 */
public final class BlobClient implements AutoCloseable {
    private static final Duration LONGEST_WAIT = Duration.ofDays(36_500);

    private final Link link;
    private final long pid;
    private final PendingRequests requests = new PendingRequests();
    private final SharedArena arena = new SharedArena();
    private final BlobViews views = new BlobViews();

    /** Only sends on the link: its owner passes on what arrives, and says when it has closed. */
    public BlobClient(Link link, boolean sameMachine) {
        this.link = link;
        this.pid = sameMachine ? ProcessHandle.current().pid() : NO_PID;
    }

    /** Takes a message from the node. Never blocks. */
    public void receive(StoreMessage message) {
        if (message instanceof Reply reply) {
            requests.deliver(reply);
        }
    }

    /**
     * Blocks until the node holds the bytes as the blob's primary copy. If it throws, the node keeps nothing.
     *
     * @throws StoreFullException if the node found no room within its bound
     * @throws BlobUnavailableException if the link closes, the blob is freed meanwhile, or its job has ended
     */
    public void write(BlobId id, List<MemorySegment> parts) throws InterruptedException, BlobUnavailableException {
        long size = parts.stream().mapToLong(MemorySegment::byteSize).sum();
        try (Request request = requests.begin(id)) {
            StoreMessage undo = new Release(request.number);
            try {
                link.send(new Create(request.number, id, size, pid));
                fill(request, request.await(Granted.class).access(), new SegmentReader(parts), size);
                undo = new Abort(request.number, id);
                link.send(new Seal(request.number));
                request.await(Sealed.class);
                undo = null;
            } finally {
                if (undo != null) {
                    link.send(undo);
                }
            }
        }
    }

    /**
     * Holds a blob in place for reading. The node restores it, or fetches it from one of the sources, if need be.
     *
     * @throws StoreFullException if the node found no room for it within its bound
     * @throws BlobUnavailableException if neither the node nor any source gave it, or the link closes
     */
    public View open(BlobId id, long size, List<NodeId> sources, Duration timeout)
            throws InterruptedException, TimeoutException, BlobUnavailableException {
        View view = views.find(id);
        if (view != null) {
            return view;
        }
        long deadlineNanos =
                System.nanoTime() + (timeout.compareTo(LONGEST_WAIT) < 0 ? timeout : LONGEST_WAIT).toNanos();
        try (Request request = requests.begin(id)) {
            Runnable release = releaseOf(request.number);
            try {
                link.send(new Open(request.number, id, size, sources, pid));
                view = mapToRead(id, request.await(Granted.class, deadlineNanos).access(), size, release);
                return view != null ? view : download(request, size, deadlineNanos);
            } finally {
                if (view == null) {
                    release.run();
                }
            }
        }
    }

    /** Ends all waits, as the link has closed. Views that are still held keep their bytes. */
    @Override
    public void close() {
        requests.close();
        arena.close();
    }

    private Runnable releaseOf(long request) {
        return () -> link.send(new Release(request));
    }

    private void fill(Request request, Access access, SegmentReader parts, long size)
            throws InterruptedException, BlobUnavailableException {
        Mapped mapped = map(request.blob, access, size, true);
        if (mapped == null) {
            upload(request, parts, size);
            return;
        }
        try {
            parts.copyTo(mapped.bytes);
        } finally {
            mapped.letGo.run();
        }
    }

    private @Nullable View mapToRead(BlobId id, Access access, long size, Runnable release)
            throws BlobUnavailableException {
        Mapped mapped = map(id, access, size, false);
        if (mapped == null) {
            return null;
        }
        return views.of(id, mapped.bytes, mapped.remap, () -> {
            mapped.letGo.run();
            release.run();
        });
    }

    /** Returns null if the bytes have to go through the link. */
    @SuppressWarnings("MustBeClosedChecker") // Letting go closes the arena.
    private @Nullable Mapped map(BlobId id, Access access, long size, boolean writable)
            throws BlobUnavailableException {
        try {
            return switch (access) {
                case InArena pages -> {
                    MemorySegment bytes = arena.claim(pages, size);
                    if (bytes == null) {
                        throw PendingRequests.unavailable(id, PendingRequests.LINK_CLOSED);
                    }
                    yield new Mapped(
                            bytes, again -> MappedFiles.partOfArena(pages, size, again), () -> arena.clear(pages));
                }
                case InFile(String path) -> {
                    Arena lifetime = Arena.ofShared();
                    MemorySegment bytes = MappedFiles.file(path, size, writable, lifetime);
                    yield new Mapped(bytes, again -> MappedFiles.file(path, size, false, again), lifetime::close);
                }
                case OverLink _ -> null;
            };
        } catch (IOException outOfReach) {
            return null;
        }
    }

    private void upload(Request request, SegmentReader parts, long size)
            throws InterruptedException, BlobUnavailableException {
        int unanswered = 0;
        for (long sent = 0; sent < size || unanswered > 0; ) {
            if (sent < size && unanswered < WINDOW_CHUNKS) {
                byte[] chunk = new byte[(int) Math.min(CHUNK_BYTES, size - sent)];
                parts.copyTo(MemorySegment.ofArray(chunk));
                link.send(new Write(request.number, chunk));
                sent += chunk.length;
                unanswered++;
            } else {
                request.await(Written.class);
                unanswered--;
            }
        }
    }

    @SuppressWarnings("MustBeClosedChecker") // The view closes the arena.
    private View download(Request request, long size, long deadlineNanos)
            throws InterruptedException, BlobUnavailableException, TimeoutException {
        Arena lifetime = Arena.ofShared();
        View view = null;
        try {
            MemorySegment bytes = lifetime.allocate(size, 64);
            long asked = 0;
            for (long received = 0; received < size; ) {
                for (; asked < size && asked - received < (long) WINDOW_CHUNKS * CHUNK_BYTES; asked += CHUNK_BYTES) {
                    link.send(new Read(request.number));
                }
                byte[] chunk = request.await(Data.class, deadlineNanos).bytes();
                MemorySegment.copy(chunk, 0, bytes, ValueLayout.JAVA_BYTE, received, chunk.length);
                received += chunk.length;
            }
            view = views.of(request.blob, bytes, null, lifetime::close);
            return view;
        } finally {
            if (view == null) {
                lifetime.close();
            }
        }
    }

    private record Mapped(MemorySegment bytes, BlobViews.Remap remap, Runnable letGo) {}
}
