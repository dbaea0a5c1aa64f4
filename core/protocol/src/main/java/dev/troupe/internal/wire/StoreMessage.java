package dev.troupe.internal.wire;

import java.util.List;

/**
 * What a process and its node's object store say to each other. The process numbers its requests. Each begins with
 * {@link Create} or {@link Open}, and ends with {@link Sealed}, {@link Refused}, {@link Release} or {@link Abort}.
 */
@SuppressWarnings("ArrayRecordComponent") // Chunks are passed on, never changed or compared.
public sealed interface StoreMessage extends Message {
    int CHUNK_BYTES = 256 * 1024;

    /** The most chunks of one request that may be unanswered. */
    int WINDOW_CHUNKS = 8;

    /** Stands for the process id of a process that cannot map the node's memory. */
    long NO_PID = 0;

    /** The store is short of room: collect garbage, so that unreachable refs and views let go. */
    record Collect() implements StoreMessage {}

    record Create(long request, BlobId blob, long size, long pid) implements StoreMessage {}

    /** Asks for a blob to be held in place, after it has been restored or fetched if need be. */
    record Open(long request, BlobId blob, long size, List<NodeId> sources, long pid) implements StoreMessage {}

    record Write(long request, byte[] bytes) implements StoreMessage {
        @Override
        public int weight() {
            return 64 + bytes.length;
        }
    }

    record Read(long request) implements StoreMessage {}

    record Seal(long request) implements StoreMessage {}

    /** Ends a request at any stage. A blob that was not sealed is discarded. */
    record Release(long request) implements StoreMessage {}

    /** Takes back a {@link Seal}: the writer has given up, so nobody else will ever free the blob. */
    record Abort(long request, BlobId blob) implements StoreMessage {}

    sealed interface Reply extends StoreMessage {
        long request();
    }

    record Granted(long request, Access access) implements Reply {}

    record Written(long request) implements Reply {}

    record Data(long request, byte[] bytes) implements Reply {
        @Override
        public int weight() {
            return 64 + bytes.length;
        }
    }

    /** The node holds the new blob as its primary copy. */
    record Sealed(long request) implements Reply {}

    /** The request failed, for lack of room if {@code full}. */
    record Refused(long request, boolean full, String reason) implements Reply {}

    sealed interface Access {}

    /** By mapping the node's arena, once it has claimed the slot that holds the stamp. */
    record InArena(String path, long token, long offset, int slot, long stamp) implements Access {}

    /** By mapping a file that holds nothing else. */
    record InFile(String path) implements Access {}

    /** In chunks, through the link. */
    record OverLink() implements Access {}
}
