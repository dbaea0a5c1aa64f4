package dev.troupe.internal.link;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.Wire;
import dev.troupe.internal.wire.WireException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A link over a Unix socket. The socket does not block, so a sender can write from its own thread, which saves a
 * hand-over, and an interrupt of that thread cannot close it.
 */
public final class SocketLink implements Link {
    private static final int MAGIC = 0x54525045;
    private static final int REFUSED = 0x54524e4f;
    private static final int FULL = 0x5452464c;
    private static final int BUFFER_BYTES = 128 * 1024;

    /** Senders keep to windows far below this, so a peer that lets so much pile up has stopped reading. */
    private static final long MOST_QUEUED_BYTES = 3L << 30;

    private final SocketChannel socket;
    private final Selector selector;
    private final SelectionKey key;
    private final String name;
    private final String refusal;

    private final Object writeLock = new Object();
    private final Deque<ByteBuffer> queued = new ArrayDeque<>();
    private Output output = new Output(BUFFER_BYTES, -1);
    private long queuedBytes;
    private volatile @Nullable String closedFor;
    private boolean listening;

    private ByteBuffer received = ByteBuffer.allocate(BUFFER_BYTES);
    private boolean greeted;

    private SocketLink(SocketChannel socket, Selector selector, String name, byte[] token, String refusal)
            throws IOException {
        this.refusal = refusal;
        this.socket = socket;
        this.selector = selector;
        this.name = name;
        socket.configureBlocking(false);
        key = socket.register(selector, SelectionKey.OP_READ);
        synchronized (writeLock) {
            write(ByteBuffer.allocate(token.length + 8)
                    .put(token)
                    .putInt(MAGIC)
                    .putInt(Wire.VERSION)
                    .flip());
        }
    }

    /** Connects to a node. If that does not take the token, the link closes with the given refusal. */
    public static SocketLink connect(Path path, byte[] token, String refusal) throws IOException {
        return over(SocketChannel.open(UnixDomainSocketAddress.of(path)), "the node", token, refusal);
    }

    /** Returns all that a node says to a client with the wrong token. */
    public static ByteBuffer refusal() {
        return ByteBuffer.allocate(8).putInt(0, REFUSED);
    }

    /** Returns what a node says in place of its greeting when it has no room for another link. */
    public static ByteBuffer full(int mostLinks) {
        return ByteBuffer.allocate(8).putInt(0, FULL).putInt(4, mostLinks);
    }

    /** Takes over a connected socket, and closes it if that fails. */
    public static SocketLink over(SocketChannel socket, String peerName) throws IOException {
        return over(socket, peerName, new byte[0], peerName + " refuses the link");
    }

    private static SocketLink over(SocketChannel socket, String peerName, byte[] token, String refusal)
            throws IOException {
        Selector selector = null;
        try {
            selector = Selector.open();
            return new SocketLink(socket, selector, peerName, token, refusal);
        } catch (IOException e) {
            socket.close();
            if (selector != null) {
                selector.close();
            }
            throw e;
        }
    }

    @Override
    public void listen(Listener listener) {
        synchronized (writeLock) {
            listening = true;
        }
        Thread.ofPlatform()
                .name("troupe-link")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .start(() -> serve(listener));
    }

    @Override
    public void send(List<? extends Message> messages) {
        synchronized (writeLock) {
            if (closedFor != null) {
                return;
            }
            output.setPosition(4);
            for (int i = 0; i < messages.size(); i++) {
                Wire.write(output, messages.get(i));
            }
            ByteBuffer batch = ByteBuffer.wrap(output.getBuffer(), 0, output.position());
            batch.putInt(0, output.position() - 4);
            try {
                write(batch);
            } catch (IOException e) {
                // The reader finds the end of the stream, after all that the peer sent before it went.
                queued.clear();
            }
            if (output.getBuffer().length > 8 * BUFFER_BYTES) {
                output = new Output(BUFFER_BYTES, -1);
            }
        }
    }

    private void write(ByteBuffer bytes) throws IOException {
        if (queued.isEmpty() && writeSome(bytes)) {
            return;
        }
        queuedBytes += bytes.remaining();
        queued.add(ByteBuffer.allocate(bytes.remaining()).put(bytes).flip());
        if (queuedBytes > MOST_QUEUED_BYTES) {
            closeFor(name + " has stopped reading");
        } else if (queued.size() == 1) {
            key.interestOps(SelectionKey.OP_READ | SelectionKey.OP_WRITE);
            selector.wakeup();
        }
    }

    /** Returns whether all was written. The JDK copies all that it is offered, so it is offered a slice at a time. */
    private boolean writeSome(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            int written = socket.write(bytes.slice(bytes.position(), Math.min(bytes.remaining(), BUFFER_BYTES)));
            if (written == 0) {
                return false;
            }
            bytes.position(bytes.position() + written);
        }
        return true;
    }

    private void writeQueued() {
        synchronized (writeLock) {
            try {
                while (!queued.isEmpty() && writeSome(queued.element())) {
                    queuedBytes -= queued.remove().capacity();
                }
            } catch (IOException e) {
                queued.clear();
            }
            if (queued.isEmpty() && key.isValid()) {
                key.interestOps(SelectionKey.OP_READ);
            }
        }
    }

    private void serve(Listener listener) {
        try {
            while (closedFor == null) {
                selector.select(_ -> {});
                if (key.isWritable()) {
                    writeQueued();
                }
                if (!read(listener)) {
                    closeFor(name + " closed the connection");
                }
            }
        } catch (IOException | WireException e) {
            closeFor(String.valueOf(e.getMessage()));
        } finally {
            closeFor("an internal error stopped the link");
            release();
            listener.closed(requireNonNull(closedFor));
        }
    }

    /** Delivers the batches that are complete. Returns false at the end of the stream. */
    private boolean read(Listener listener) throws IOException {
        int count = socket.read(received.slice(received.position(), Math.min(received.remaining(), BUFFER_BYTES)));
        if (count <= 0) {
            return count == 0;
        }
        received.position(received.position() + count).flip();
        if (!greeted && received.remaining() >= 8) {
            checkGreeting(received.getInt(), received.getInt(), listener);
        }
        List<Message> messages = new ArrayList<>();
        int needed = BUFFER_BYTES;
        while (greeted && received.remaining() >= 4) {
            int length = received.getInt(received.position());
            if (length < 0 || length > Integer.MAX_VALUE - 16) {
                throw new WireException(
                        name + " sent a batch of " + Integer.toUnsignedString(length)
                                + " bytes, and the limit is 2 GiB",
                        null);
            }
            if (received.remaining() < 4 + length) {
                needed = Math.max(needed, 4 + length);
                break;
            }
            messages.addAll(Wire.decode(received.array(), received.position() + 4, length));
            received.position(received.position() + 4 + length);
        }
        if (needed > received.capacity() || (needed == BUFFER_BYTES && received.capacity() > 8 * BUFFER_BYTES)) {
            received = ByteBuffer.allocate(needed).put(received);
        } else if (received.position() > 0) {
            received.compact();
        } else {
            received.position(received.limit()).limit(received.capacity());
        }
        if (!messages.isEmpty()) {
            listener.received(messages);
        }
        return true;
    }

    private void checkGreeting(int magic, int version, Listener listener) {
        if (magic == REFUSED) {
            listener.refused(refusal);
            throw new WireException(refusal, null);
        }
        if (magic == FULL) {
            throw new WireException(name + " is at its limit of " + version + " links from this machine", null);
        }
        if (magic != MAGIC) {
            throw new WireException(name + " does not speak Troupe's protocol", null);
        }
        if (version != Wire.VERSION) {
            String mismatch = Wire.versionMismatch(name, version);
            listener.refused(mismatch);
            throw new WireException(mismatch, null);
        }
        greeted = true;
    }

    @Override
    public void close() {
        closeFor("the link was closed");
    }

    private void closeFor(String reason) {
        synchronized (writeLock) {
            if (closedFor != null) {
                return;
            }
            closedFor = reason;
            if (listening) {
                selector.wakeup();
            } else {
                release();
            }
        }
    }

    private void release() {
        writeQueued();
        try (socket;
                selector) {
            key.cancel();
        } catch (IOException e) {
            // The descriptors are released even so, and nobody is left to tell.
        }
    }
}
