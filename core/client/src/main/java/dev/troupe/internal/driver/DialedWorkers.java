package dev.troupe.internal.driver;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.job.ExpressLinks;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.SocketLink;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerAddress;
import dev.troupe.internal.wire.WorkerId;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A driver's connections to its workers, under mutual TLS. Its job calls it with the session's lock. */
final class DialedWorkers implements ExpressLinks {
    private static final int MOST = 32;
    private static final int CALLS_TO_OPEN = 200;
    private static final long QUICK_MS = 5;

    private final JobId job;
    private final Credentials credentials;
    private final Consumer<WorkerId> onOpen;
    private final BiConsumer<WorkerId, FromProcess.Express> onBatch;
    private final Map<WorkerId, Connection> connections = new ConcurrentHashMap<>();
    private long uses;
    private volatile boolean closed;

    DialedWorkers(
            JobId job,
            Credentials credentials,
            Consumer<WorkerId> onOpen,
            BiConsumer<WorkerId, FromProcess.Express> onBatch) {
        this.job = job;
        this.credentials = credentials;
        this.onOpen = onOpen;
        this.onBatch = onBatch;
    }

    @Override
    public int callsToOpen() {
        return CALLS_TO_OPEN;
    }

    @Override
    public long quickMs() {
        return QUICK_MS;
    }

    @Override
    public void dial(WorkerAddress address) {
        close(address.worker());
        if (connections.size() >= MOST) {
            connections.values().stream()
                    .min(Comparator.comparingLong(each -> each.lastUse))
                    .ifPresent(Connection::close);
        }
        Connection connection = new Connection(new LinkMessage.Lane(job, address.worker()), ++uses);
        connections.put(address.worker(), connection);
        connection.dialer = Thread.ofPlatform()
                .name("troupe-dial")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .start(() -> {
                    try {
                        connection.connected(SocketLink.dial(address, credentials.tls()));
                    } catch (IOException | RuntimeException _) {
                        connection.close();
                    }
                });
    }

    @Override
    public boolean isOpen(WorkerId worker) {
        Connection connection = connections.get(worker);
        return connection != null && connection.greeted;
    }

    @Override
    public void send(WorkerId worker, ToProcess batch) {
        Connection connection = connections.get(worker);
        Link link = connection == null ? null : connection.link;
        if (connection != null && link != null) {
            connection.lastUse = ++uses;
            link.send(batch);
        }
    }

    @Override
    public void close(WorkerId worker) {
        Connection connection = connections.get(worker);
        if (connection != null) {
            connection.close();
        }
    }

    void closeAll() {
        closed = true;
        connections.values().forEach(Connection::close);
    }

    private final class Connection implements Link.Listener {
        private final LinkMessage.Lane greeting;
        volatile @Nullable Link link;
        volatile boolean greeted;
        volatile @Nullable Thread dialer;
        long lastUse;

        Connection(LinkMessage.Lane greeting, long lastUse) {
            this.greeting = greeting;
            this.lastUse = lastUse;
        }

        void connected(Link opened) {
            link = opened;
            opened.listen(this);
            opened.send(greeting);
            if (closed || !equals(connections.get(greeting.worker()))) {
                close();
            }
        }

        @Override
        public void received(List<Message> messages) {
            for (Message message : messages) {
                if (greeted && message instanceof FromProcess.Express batch) {
                    onBatch.accept(greeting.worker(), batch);
                } else if (message.equals(greeting)) {
                    greeted = true;
                    onOpen.accept(greeting.worker());
                } else {
                    close();
                }
            }
        }

        @Override
        public void closed(String reason) {
            close();
        }

        void close() {
            connections.remove(greeting.worker(), this);
            Link opened = link;
            Thread connecting = dialer;
            if (opened != null) {
                opened.close();
            } else if (connecting != null) {
                connecting.interrupt();
            }
        }
    }
}
