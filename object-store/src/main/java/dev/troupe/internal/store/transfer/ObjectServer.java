package dev.troupe.internal.store.transfer;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives other nodes what they ask for. Giving never needs room, so it never waits for a fetch. */
public final class ObjectServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ObjectServer.class);

    /** Further askers wait in the system's backlog. */
    private static final int CONNECTIONS = 128;

    private static final int BACKLOG = 1024;

    /** How long a connection that has not shown the credentials keeps its place when all are taken. */
    private static final Duration GREETING_WHEN_FULL = Duration.ofSeconds(2);

    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(200);

    private final NodeId self;
    private final Credentials credentials;
    private final ServerSocketChannel listener;
    private final InetSocketAddress address;
    private final Duration stallLimit;
    private final Semaphore vacancies = new Semaphore(CONNECTIONS);
    private final Fanout fanout = new Fanout();
    private final Map<Conduit, Long> greetingSinceNanos = new ConcurrentHashMap<>();

    private ObjectServer(NodeId self, Credentials credentials, ServerSocketChannel listener, Duration stallLimit)
            throws IOException {
        this.credentials = credentials;
        this.self = self;
        this.listener = listener;
        this.address = (InetSocketAddress) listener.getLocalAddress();
        this.stallLimit = stallLimit;
    }

    public static ObjectServer bind(
            NodeId self, Credentials credentials, InetSocketAddress address, Duration stallLimit) throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open();
        try {
            if (address.isUnresolved()) {
                throw new UnknownHostException("the host is unknown");
            }
            listener.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(address, BACKLOG);
            return new ObjectServer(self, credentials, listener, stallLimit);
        } catch (IOException e) {
            listener.close();
            BindException clear = new BindException("cannot listen for object transfers on " + address.getHostString()
                    + ":" + address.getPort() + ": " + e.getMessage() + "; stop what uses the port, or choose another");
            clear.initCause(e);
            throw clear;
        }
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Serves on threads of the executor, which must interrupt them to end the transfers under way. */
    public void start(Holdings holdings, Shortcuts shortcuts, Executor threads) {
        threads.execute(() -> {
            try {
                while (listener.isOpen()) {
                    while (!vacancies.tryAcquire(100, TimeUnit.MILLISECONDS)) {
                        dropStrangers();
                    }
                    acceptOne(holdings, shortcuts, threads);
                }
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            }
        });
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void dropStrangers() {
        greetingSinceNanos.forEach((conduit, sinceNanos) -> {
            if (System.nanoTime() - sinceNanos > GREETING_WHEN_FULL.toNanos()) {
                conduit.abort("it has not shown the credentials, and others wait");
            }
        });
    }

    private void greet(Conduit conduit) throws IOException {
        greetingSinceNanos.put(conduit, System.nanoTime());
        try {
            Greeting.asHolder(conduit, credentials, !conduit.isOnLoopback());
        } finally {
            greetingSinceNanos.remove(conduit);
        }
    }

    private void acceptOne(Holdings holdings, Shortcuts shortcuts, Executor threads) throws InterruptedException {
        try {
            SocketChannel socket = listener.accept();
            try {
                threads.execute(() -> serve(socket, holdings, shortcuts));
            } catch (RejectedExecutionException stopping) {
                socket.close();
            }
        } catch (IOException e) {
            vacancies.release();
            if (listener.isOpen()) {
                LOG.warn("Cannot accept an object transfer: {}", e.toString());
                Thread.sleep(PAUSE_AFTER_FAILURE);
            }
        }
    }

    private void serve(SocketChannel socket, Holdings holdings, Shortcuts shortcuts) {
        boolean hasPlace = true;
        try (Conduit conduit = Conduit.of(socket, stallLimit)) {
            greet(conduit);
            Protocol.Request request = Protocol.readRequest(conduit);
            if (!request.holder().equals(self)) {
                Protocol.writeRefusal(conduit, "node " + self + " now listens at its address");
                return;
            }
            Item item = request.item();
            if (item == null) {
                // Shortcuts last, so they have a limit of their own.
                hasPlace = false;
                vacancies.release();
                shortcuts.receive(conduit, request.asker());
                return;
            }
            try (Fanout.Place place = fanout.join(item)) {
                if (awaitTurn(conduit, place, request) && send(conduit, holdings, item)) {
                    conduit.awaitEnd();
                    place.delivered(request.asker());
                }
            }
        } catch (ProtocolException e) {
            LOG.warn("Refused a connection to the object port: {}", e.getMessage());
        } catch (IOException e) {
            LOG.debug("An object transfer ended early: {}", e.toString());
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        } finally {
            vacancies.release(hasPlace ? 1 : 0);
        }
    }

    private boolean awaitTurn(Conduit conduit, Fanout.Place place, Protocol.Request request)
            throws IOException, InterruptedException {
        while (true) {
            switch (place.await(request.redirectable(), heartbeat())) {
                case Fanout.KeepWaiting _ -> Protocol.writeAnswer(conduit, Protocol.WAIT, 0);
                case Fanout.Redirect(NodeId holder) -> {
                    Protocol.writeAnswer(conduit, Protocol.ASK_ANOTHER, holder.value());
                    return false;
                }
                case Fanout.Send _ -> {
                    return true;
                }
            }
        }
    }

    private boolean send(Conduit conduit, Holdings holdings, Item item) throws IOException, InterruptedException {
        try (Holdings.Hold hold = holdings.hold(item)) {
            Holdings.Range range;
            try {
                while ((range = hold.await(heartbeat())) == null) {
                    Protocol.writeAnswer(conduit, Protocol.WAIT, 0);
                }
            } catch (IOException e) {
                Protocol.writeRefusal(conduit, String.valueOf(e.getMessage()));
                return false;
            }
            Protocol.writeAnswer(conduit, Protocol.BYTES, range.size());
            conduit.send(range.file(), range.position(), range.size());
            conduit.write(conduit.read(1));
            return true;
        }
    }

    private Duration heartbeat() {
        return stallLimit.dividedBy(4);
    }
}
