package dev.troupe.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.LinkServer;
import dev.troupe.internal.link.LocalSockets;
import dev.troupe.internal.link.SocketLink;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.wire.DirectMessage;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.WorkerAddress;
import dev.troupe.internal.wire.WorkerId;
import dev.troupe.internal.worker.core.CalleeConnection;
import dev.troupe.internal.worker.core.DirectCallers;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A worker's connections to other workers, for direct calls, and from its driver: Unix sockets within its node, and mutual TLS beyond. */
final class WorkerLinks {
    private final WorkerId self;
    private final Path socket;
    private final LinkMessage.WorkerSetup setup;
    private final Outbox outbox;
    private final BiConsumer<List<Message>, DirectCallers.Caller> onCalls;
    private final Function<Link, Consumer<List<Message>>> lanes;

    /** By whether they are for other nodes. */
    private final Map<Boolean, LinkServer> servers = new HashMap<>();

    private final Set<Dialed> dialed = ConcurrentHashMap.newKeySet();
    private final Object tlsLock = new Object();
    private @Nullable Tls tls;

    WorkerLinks(
            WorkerId self,
            Path nodeSocket,
            LinkMessage.WorkerSetup setup,
            Outbox outbox,
            BiConsumer<List<Message>, DirectCallers.Caller> onCalls,
            Function<Link, Consumer<List<Message>>> lanes) {
        this.lanes = lanes;
        this.self = self;
        this.setup = setup;
        this.outbox = outbox;
        this.onCalls = onCalls;
        socket = LocalSockets.ofWorker(nodeSocket, self);
    }

    private Tls tls() {
        synchronized (tlsLock) {
            if (tls == null) {
                tls = Credentials.takeOver(setup.credentials(), "its node").tls();
            }
            return tls;
        }
    }

    /** Listens from now on, and returns where. Returns null if it cannot, and the calls then stay with the job. */
    @Nullable
    WorkerAddress listen(boolean remote) {
        try {
            LinkServer server = servers.get(remote);
            if (server == null) {
                server = remote
                        ? LinkServer.start(
                                new InetSocketAddress(setup.host(), 0),
                                accepted -> SocketLink.encrypted(accepted, tls().server()),
                                this::receiverOf)
                        : LinkServer.start(
                                UnixDomainSocketAddress.of(socket),
                                accepted -> SocketLink.guarded(accepted, setup.token()),
                                this::receiverOf);
                servers.put(remote, server);
            }
            return server.address() instanceof InetSocketAddress bound
                    ? new WorkerAddress(self, setup.advertiseHost(), bound.getPort())
                    : new WorkerAddress(self, socket.toString(), 0);
        } catch (IOException | UnresolvedAddressException e) {
            return null;
        }
    }

    private Consumer<List<Message>> receiverOf(Link link) {
        DirectCallers.Caller caller = outbox.to(link)::add;
        Consumer<List<Message>> lane = lanes.apply(link);
        return messages -> {
            if (messages.getFirst() instanceof DirectMessage) {
                onCalls.accept(messages, caller);
            } else {
                lane.accept(messages);
            }
        };
    }

    CalleeConnection.Link dial(WorkerAddress address, CalleeConnection peer, Session session) {
        Dialed link = new Dialed(peer, session);
        dialed.add(link);
        Thread.ofPlatform()
                .name("troupe-dial")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .start(() -> {
                    try {
                        link.connected(connect(address));
                    } catch (IOException | RuntimeException e) {
                        link.closed(e.toString());
                    }
                });
        return link;
    }

    private Link connect(WorkerAddress address) throws IOException {
        return address.port() == 0
                ? SocketLink.connect(Path.of(address.location()), setup.token(), "the worker refuses the token")
                : SocketLink.dial(address, tls());
    }

    /** Ends the threads that wait on sockets, as HotSpot would wait 300 ms for them at the exit. */
    void close() {
        dialed.forEach(Dialed::close);
        for (LinkServer server : servers.values()) {
            try {
                server.close();
            } catch (IOException _) {
                // The process is about to end.
            }
        }
    }

    private final class Dialed implements CalleeConnection.Link, Link.Listener {
        private final CalleeConnection peer;
        private final Session session;
        private final Runnable flush = outbox::flush;
        private volatile Outbox.@Nullable Lane lane;
        private @Nullable Link link;

        Dialed(CalleeConnection peer, Session session) {
            this.peer = peer;
            this.session = session;
        }

        synchronized void connected(Link opened) {
            link = opened;
            lane = outbox.to(opened);
            opened.listen(this);
            if (!dialed.contains(this)) {
                opened.close();
            }
        }

        @Override
        public void send(DirectMessage message, boolean awaited) {
            requireNonNull(lane).add(message);
            if (awaited) {
                session.afterwards(flush);
            } else if (message instanceof DirectMessage.Call) {
                outbox.flushSoon();
            }
        }

        @Override
        public synchronized void close() {
            dialed.remove(this);
            if (link != null) {
                link.close();
            }
        }

        @Override
        public void greeted() {
            session.locked(peer::opened);
        }

        @Override
        public void received(List<Message> messages) {
            session.locked(() -> messages.forEach(message -> peer.received((DirectMessage) message)));
        }

        @Override
        public void closed(String reason) {
            session.locked(peer::closed);
        }
    }
}
