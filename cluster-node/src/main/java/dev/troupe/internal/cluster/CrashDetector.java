package dev.troupe.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousChannelGroup;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.CompletionHandler;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A head's idle connection to each member's Artery port. The kernel closes it when the member's process ends; if the next
 * one is refused, there is no need to wait for heartbeats to fail. It never shakes hands, so the member drops it at
 * the deadline for that, and it connects again.
 */
final class CrashDetector implements MemberList.Observer, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CrashDetector.class);

    /** Also lets a process that is ending get as far as closing its listening socket. */
    private static final Duration RECONNECT_AFTER = Duration.ofMillis(50);

    private static final Duration RETRY_AFTER = Duration.ofSeconds(5);

    /** A failure to connect that took longer than this was a timeout, not a refusal. */
    private static final long REFUSAL_MS = 2000;

    private final ActorSystem<?> system;
    private final NodeId self;
    private final AsynchronousChannelGroup group;
    private final Map<NodeId, Watch> watches = new ConcurrentHashMap<>();

    CrashDetector(ActorSystem<?> system, NodeId self) throws IOException {
        this.system = system;
        this.self = self;
        group = AsynchronousChannelGroup.withFixedThreadPool(
                1, Thread.ofPlatform().name("troupe-crash-detector").daemon().factory());
    }

    @Override
    public void changed(@Nullable Peer before, @Nullable Peer after) {
        if (after == null) {
            Optional.ofNullable(watches.remove(requireNonNull(before).node())).ifPresent(Watch::close);
        } else if (before == null && !after.node().equals(self)) {
            Watch watch = new Watch(after);
            watches.put(after.node(), watch);
            watch.connectSoon();
        }
    }

    @Override
    public void close() {
        watches.values().forEach(Watch::close);
        try {
            group.shutdownNow();
            group.awaitTermination(1, TimeUnit.SECONDS);
        } catch (IOException e) {
            LOG.debug("A watch connection did not close cleanly", e);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private final class Watch {
        private final Peer peer;
        private @Nullable AsynchronousSocketChannel channel;
        private boolean everConnected;
        private boolean closed;

        Watch(Peer peer) {
            this.peer = peer;
        }

        void connectSoon() {
            connectAfter(RECONNECT_AFTER);
        }

        private synchronized void connectAfter(Duration delay) {
            disconnect();
            if (!closed) {
                // Looking up the host may block.
                system.scheduler()
                        .scheduleOnce(delay, this::connect, system.dispatchers().lookup(DispatcherSelector.blocking()));
            }
        }

        synchronized void close() {
            closed = true;
            disconnect();
        }

        private void connect() {
            var target =
                    new InetSocketAddress(peer.address().host(), peer.address().port() + HostPort.ARTERY);
            long startMs = LedgerShell.nowMs();
            synchronized (this) {
                try {
                    if (target.isUnresolved()) {
                        connectAfter(RETRY_AFTER);
                    } else if (!closed) {
                        channel = AsynchronousSocketChannel.open(group);
                        channel.connect(target, this, then(this::connected, failure -> failed(failure, startMs)));
                    }
                } catch (IOException e) {
                    failed(e, startMs);
                }
            }
        }

        private synchronized void connected() {
            everConnected = true;
            if (channel != null) {
                channel.read(ByteBuffer.allocate(1), this, then(this::connectSoon, _ -> connectSoon()));
            }
        }

        // Short of a refusal after a connection, nothing is plain, and the member is left to the failure detector.
        private synchronized void failed(Throwable failure, long startMs) {
            boolean refused = failure instanceof ConnectException && LedgerShell.nowMs() - startMs < REFUSAL_MS;
            if (!closed && everConnected && refused) {
                system.classicSystem().getEventStream().publish(new DowningShell.Died(peer.node()));
                close();
            } else if (failure instanceof java.net.SocketException
                    && !(failure instanceof ConnectException)
                    && everConnected) {
                connectSoon();
            } else {
                if (!closed && refused) {
                    system.classicSystem().getEventStream().publish(new DowningShell.Refused(peer.node()));
                }
                connectAfter(RETRY_AFTER);
            }
        }

        private void disconnect() {
            try (AsynchronousSocketChannel _ = channel) {
                channel = null;
            } catch (IOException e) {
                LOG.debug("The watch connection to {} did not close cleanly", peer.address(), e);
            }
        }
    }

    private static <V> CompletionHandler<V, Object> then(Runnable completed, Consumer<Throwable> failed) {
        return new CompletionHandler<>() {
            @Override
            public void completed(V result, Object attachment) {
                completed.run();
            }

            @Override
            public void failed(Throwable failure, Object attachment) {
                failed.accept(failure);
            }
        };
    }
}
