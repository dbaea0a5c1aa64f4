package dev.troupe.internal.link;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.Wire;
import dev.troupe.internal.wire.WireException;
import dev.troupe.internal.wire.WorkerAddress;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * A link over a Unix socket, or over TCP under TLS. The socket does not block, so a sender can write from its own thread, which saves a
 * hand-over, and an interrupt of that thread cannot close it.
 */
public final class SocketLink implements Link {
    private static final int MAGIC = 0x54525045;
    private static final int REFUSED = 0x54524e4f;
    private static final int FULL = 0x5452464c;
    private static final int BUFFER_BYTES = 128 * 1024;
    private static final int CONNECT_MS = 5000;
    private static final byte[] NONE = {};

    /** Senders keep to windows far below this, so a peer that lets so much pile up has stopped reading. */
    private static final long MOST_QUEUED_BYTES = 3L << 30;

    private final SocketChannel socket;
    private final Selector selector;
    private final SelectionKey key;
    private final String name;
    private final String refusal;
    private final @Nullable TlsRecords tls;

    /** What the peer must send before its greeting. */
    private final byte[] expected;

    private final Object writeLock = new Object();
    private final Deque<ByteBuffer> queued = new ArrayDeque<>();
    private Output output = new Output(BUFFER_BYTES, -1);
    private long queuedBytes;
    private volatile @Nullable String closedFor;
    private boolean listening;

    private ByteBuffer received = ByteBuffer.allocate(BUFFER_BYTES);
    private boolean greeted;

    /** How the two ends know each other. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    private record Terms(
            byte[] shown, byte[] expected, @Nullable SSLEngine engine, String refusal) {}

    @SuppressWarnings("NullAway") // TLS only keeps the reference until it is first called.
    private SocketLink(SocketChannel socket, Selector selector, String name, Terms terms) throws IOException {
        byte[] token = terms.shown;
        refusal = terms.refusal;
        expected = terms.expected;
        tls = terms.engine == null ? null : new TlsRecords(terms.engine, writeLock, this::writeRaw);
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
        return over(
                SocketChannel.open(UnixDomainSocketAddress.of(path)),
                "the node",
                new Terms(token, NONE, null, refusal));
    }

    /** Takes over a connected socket whose peer must first send the token. */
    public static SocketLink guarded(SocketChannel socket, byte[] token) throws IOException {
        return over(socket, "the peer", new Terms(NONE, token, null, "the peer refuses the link"));
    }

    /** Takes over a connected TCP socket. Nothing is sent or delivered before the handshake is over. */
    public static SocketLink encrypted(SocketChannel socket, SSLEngine engine) throws IOException {
        return over(socket, "the peer", new Terms(NONE, NONE, engine, "the peer refuses the link"));
    }

    /** Connects to a worker on any node. */
    public static SocketLink dial(WorkerAddress address, Tls tls) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(new InetSocketAddress(address.location(), address.port()), CONNECT_MS);
            return encrypted(channel, tls.client(address.location(), address.port()));
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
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
        return over(socket, peerName, new Terms(NONE, NONE, null, peerName + " refuses the link"));
    }

    private static SocketLink over(SocketChannel socket, String peerName, Terms terms) throws IOException {
        Selector selector = null;
        try {
            selector = Selector.open();
            if (terms.engine != null) {
                socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            }
            return new SocketLink(socket, selector, peerName, terms);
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
        new LinkReader(reader -> serve(reader, listener)).start();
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
        if (tls == null) {
            writeRaw(bytes);
        } else {
            tls.write(bytes);
        }
    }

    private void writeRaw(ByteBuffer bytes) throws IOException {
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

    private void serve(LinkReader reader, Listener listener) {
        boolean relieved = false;
        try {
            if (tls != null && !greeted) {
                tls.begin();
            }
            while (!relieved && closedFor == null) {
                // Users' code may interrupt any thread that it can find, and the selector would then never wait.
                var _ = Thread.interrupted();
                if (tls == null || !tls.hasMore()) {
                    selector.select(_ -> {});
                }
                if (key.isWritable()) {
                    writeQueued();
                }
                if (!read(listener)) {
                    closeFor(name + " closed the connection");
                }
                relieved = !reader.runErrand();
            }
        } catch (IOException | WireException e) {
            closeFor(String.valueOf(e.getMessage()));
        } finally {
            if (!relieved) {
                closeFor("an internal error stopped the link");
                release();
                listener.closed(requireNonNull(closedFor));
            }
        }
    }

    /** Delivers the batches that are complete. Returns false at the end of the stream. */
    private boolean read(Listener listener) throws IOException {
        ByteBuffer room = received.slice(received.position(), Math.min(received.remaining(), BUFFER_BYTES));
        int count = tls == null ? socket.read(room) : tls.read(socket, room);
        if (count <= 0) {
            return count == 0;
        }
        received.position(received.position() + count).flip();
        if (!greeted && received.remaining() >= expected.length + 8) {
            byte[] shown = new byte[expected.length];
            received.get(shown);
            if (!MessageDigest.isEqual(expected, shown)) {
                throw new WireException(name + " does not have the token", null);
            }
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
        listener.greeted();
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
