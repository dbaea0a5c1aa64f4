package dev.troupe.internal.grpc;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.Wire;
import dev.troupe.internal.wire.WireException;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * What both ends of a gRPC link share. Whatever is waiting is encoded as one batch, and travels as chunks, each of which
 * starts with a byte that says whether it is its batch's last.
 */
abstract class ChunkedLink implements Link {
    /** How long a peer has to take what is queued, after {@link #close}. */
    static final Duration LINGER = Duration.ofSeconds(5);

    private static final int CHUNK_BYTES = 256 << 10;
    private static final int BATCH_WEIGHT = 1 << 20;
    private static final int MAX_BATCH_BYTES = 512 << 20;

    private final Queue<Message> waiting = new ArrayDeque<>();
    private boolean closing;

    // Only the transport's one writer touches these.
    private byte[] batch = new byte[0];
    private int sent;

    private final Object delivery = new Object();
    private @Nullable ByteArrayOutputStream partial;
    private @Nullable Listener listener;
    private @Nullable String endReason;

    /** There may be a chunk to take, or the link may have drained. */
    abstract void wake();

    /** The listener is there, so the transport may read. */
    abstract void startReading();

    /** Ends the link after {@link #LINGER}, unless it has ended by then. */
    abstract void linger();

    /** Lets go of the transport. Called once. */
    abstract void release();

    @Override
    public final void listen(Listener newListener) {
        synchronized (delivery) {
            listener = newListener;
            if (endReason != null) {
                newListener.closed(endReason);
                return;
            }
        }
        startReading();
    }

    @Override
    public final void send(List<? extends Message> messages) {
        synchronized (waiting) {
            if (closing) {
                return;
            }
            waiting.addAll(messages);
        }
        wake();
    }

    @Override
    public final void close() {
        synchronized (waiting) {
            if (closing) {
                return;
            }
            closing = true;
        }
        linger();
        wake();
    }

    /** Returns the next chunk to write, or null if there is none now. */
    final byte @Nullable [] takeChunk() {
        if (batch.length == 0) {
            List<Message> messages = takeBatch();
            if (messages.isEmpty()) {
                return null;
            }
            batch = Wire.encode(messages);
        }
        int length = Math.min(CHUNK_BYTES, batch.length - sent);
        byte[] chunk = new byte[1 + length];
        System.arraycopy(batch, sent, chunk, 1, length);
        sent += length;
        if (sent == batch.length) {
            chunk[0] = 1;
            batch = new byte[0];
            sent = 0;
        }
        return chunk;
    }

    /** Returns whether the writer has something to do: a chunk to take, or the link to close. */
    final boolean writable() {
        synchronized (waiting) {
            return closing || !waiting.isEmpty() || batch.length > 0;
        }
    }

    /** Returns whether the link has been closed, and the writer has taken all there was. */
    final boolean drained() {
        synchronized (waiting) {
            return closing && waiting.isEmpty() && batch.length == 0;
        }
    }

    final void chunkArrived(byte[] chunk) {
        synchronized (delivery) {
            if (endReason != null) {
                return;
            }
            try {
                List<Message> messages = assemble(chunk);
                if (!messages.isEmpty()) {
                    requireNonNull(listener).received(messages);
                }
            } catch (WireException e) {
                end(String.valueOf(e.getMessage()));
            }
        }
    }

    /** Ends the link now, and tells the listener. Only the first call counts. */
    final void end(String reason) {
        synchronized (delivery) {
            if (endReason != null) {
                return;
            }
            endReason = reason;
            partial = null;
            synchronized (waiting) {
                closing = true;
                waiting.clear();
            }
            release();
            if (listener != null) {
                listener.closed(reason);
            }
        }
    }

    private List<Message> takeBatch() {
        List<Message> messages = new ArrayList<>();
        synchronized (waiting) {
            long weight = 0;
            while (weight < BATCH_WEIGHT && !waiting.isEmpty()) {
                Message message = waiting.remove();
                messages.add(message);
                weight += message.weight();
            }
        }
        return messages;
    }

    private List<Message> assemble(byte[] chunk) {
        if (chunk.length == 0) {
            throw new WireException("a chunk is empty", null);
        }
        boolean last = chunk[0] != 0;
        if (partial == null) {
            if (last) {
                return Wire.decode(chunk, 1, chunk.length - 1);
            }
            partial = new ByteArrayOutputStream(4 * CHUNK_BYTES);
        }
        if (partial.size() > MAX_BATCH_BYTES - chunk.length) {
            throw new WireException("a batch is larger than " + (MAX_BATCH_BYTES >> 20) + " MiB", null);
        }
        partial.write(chunk, 1, chunk.length - 1);
        if (!last) {
            return List.of();
        }
        byte[] whole = partial.toByteArray();
        partial = null;
        return Wire.decode(whole, 0, whole.length);
    }
}
