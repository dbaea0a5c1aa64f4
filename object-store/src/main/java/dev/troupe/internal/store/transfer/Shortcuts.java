package dev.troupe.internal.store.transfer;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Direct connections that carry messages to the nodes that are sent many. Artery's stages cost each message several
 * hand-overs between threads, and this costs one. As on Artery, the bytes are under mutual TLS, and a message may be lost
 * or overtaken. Whenever there is no shortcut, the caller uses Artery.
 */
public final class Shortcuts {
    private static final Logger LOG = LoggerFactory.getLogger(Shortcuts.class);

    /** This many messages to one node within a second open a shortcut to it. */
    static final int BUSY = 100;

    /** In each direction. */
    private static final int MOST = 64;

    private static final int MOST_MESSAGE_BYTES = 1 << 20;
    private static final int MOST_QUEUED_BYTES = 8 << 20;
    private static final long SECOND_NANOS = 1_000_000_000;
    private static final Duration STALL_LIMIT = Duration.ofSeconds(3);

    /** Shorter than the time after which the receiver takes silence for a stall. */
    private static final Duration IDLE_LIMIT = Duration.ofSeconds(5);

    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(10);

    private final NodeId self;
    private final Credentials credentials;
    private final Predicate<Runnable> threads;
    private final Map<NodeId, Way> ways = new ConcurrentHashMap<>();
    private final Semaphore outward = new Semaphore(MOST);
    private final Semaphore inward = new Semaphore(MOST);
    private volatile BiConsumer<NodeId, byte[]> receiver = (_, _) -> {};

    /** Runs on threads that the predicate starts, unless it returns false. Interrupting them ends the shortcuts. */
    public Shortcuts(NodeId self, Credentials credentials, Predicate<Runnable> threads) {
        this.self = self;
        this.credentials = credentials;
        this.threads = threads;
    }

    /** Says who gets the messages that arrive, each with its sender. It must not block. */
    public void listen(BiConsumer<NodeId, byte[]> newReceiver) {
        receiver = newReceiver;
    }

    public void up(NodeId node, InetSocketAddress address) {
        ways.putIfAbsent(node, new Way(node, address));
    }

    public void remove(NodeId node) {
        ways.remove(node);
    }

    /** Returns false if the message must go another way. Never blocks. */
    public boolean offer(NodeId node, byte[] message) {
        Way way = ways.get(node);
        return way != null && message.length > 0 && message.length <= MOST_MESSAGE_BYTES && way.offer(message);
    }

    /** Reads a shortcut until it ends. An empty message asks for a byte in return. */
    void receive(TimedConnection connection, NodeId from) throws IOException {
        if (!connection.isEncrypted() || !inward.tryAcquire()) {
            TransferProtocol.writeRefusal(connection, "it takes no such shortcut now");
            return;
        }
        try {
            TransferProtocol.writeAnswer(connection, TransferProtocol.BYTES, 0);
            while (true) {
                int length = connection.read(Integer.BYTES).getInt();
                if (length < 0 || length > MOST_MESSAGE_BYTES) {
                    throw TransferProtocol.foreign();
                } else if (length == 0) {
                    connection.write(ByteBuffer.allocate(1));
                } else {
                    receiver.accept(from, connection.read(length).array());
                }
            }
        } finally {
            inward.release();
        }
    }

    private final class Way {
        private final NodeId node;
        private final InetSocketAddress address;
        private final List<byte[]> queue = new ArrayList<>();
        private int queuedBytes;
        private long countedSinceNanos = System.nanoTime();
        private int counted;
        private boolean hasThread;
        private boolean open;

        Way(NodeId node, InetSocketAddress address) {
            this.node = node;
            this.address = address;
        }

        synchronized boolean offer(byte[] message) {
            if (open && queuedBytes < MOST_QUEUED_BYTES) {
                queue.add(message);
                queuedBytes += Integer.BYTES + message.length;
                notifyAll();
                return true;
            }
            if (!hasThread && isBusy() && outward.tryAcquire()) {
                hasThread = threads.test(this::run);
                outward.release(hasThread ? 0 : 1);
            }
            return false;
        }

        private boolean isBusy() {
            long nowNanos = System.nanoTime();
            if (nowNanos - countedSinceNanos > SECOND_NANOS) {
                countedSinceNanos = nowNanos;
                counted = 0;
            }
            return ++counted >= BUSY;
        }

        private void run() {
            try {
                if (!carry()) {
                    Thread.sleep(PAUSE_AFTER_FAILURE);
                }
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            } finally {
                outward.release();
                synchronized (this) {
                    hasThread = false;
                }
            }
        }

        /** Returns true if it has ended for lack of messages. */
        private boolean carry() throws InterruptedException {
            try (TimedConnection connection = TimedConnection.of(SocketChannel.open(), STALL_LIMIT)) {
                connection.connect(address);
                Handshake.asAsker(connection, credentials, true);
                TransferProtocol.writeRequest(connection, new TransferProtocol.Request(self, node, false, null));
                var _ = TransferProtocol.readAnswer(connection);
                synchronized (this) {
                    open = true;
                }
                long checkedNanos = System.nanoTime();
                for (ByteBuffer batch = take(); batch.hasRemaining(); batch = take()) {
                    connection.write(batch);
                    // A connection that silently drops all would otherwise take messages for many minutes.
                    if (System.nanoTime() - checkedNanos > SECOND_NANOS) {
                        connection.write(ByteBuffer.allocate(Integer.BYTES));
                        connection.read(1);
                        checkedNanos = System.nanoTime();
                    }
                }
                return true;
            } catch (IOException e) {
                LOG.debug("The shortcut to node {} has failed: {}", node, e.toString());
                return false;
            } finally {
                synchronized (this) {
                    open = false;
                    queue.clear();
                    queuedBytes = 0;
                }
            }
        }

        /** Returns all that waits, or nothing once the shortcut has been idle for long enough to close. */
        private synchronized ByteBuffer take() throws InterruptedException {
            long endNanos = System.nanoTime() + IDLE_LIMIT.toNanos();
            while (queue.isEmpty() && endNanos - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, endNanos - System.nanoTime());
            }
            ByteBuffer batch = ByteBuffer.allocate(queuedBytes);
            queue.forEach(message -> batch.putInt(message.length).put(message));
            open = !queue.isEmpty();
            queue.clear();
            queuedBytes = 0;
            return batch.flip();
        }
    }
}
