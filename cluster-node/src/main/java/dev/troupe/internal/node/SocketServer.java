package dev.troupe.internal.node;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.LocalSockets;
import dev.troupe.internal.link.SocketLink;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts the links of workers, and of drivers on this machine. Until one has sent the token, nothing else is read from it. */
final class SocketServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SocketServer.class);

    /** A client sends its token as it connects, so at this bound the one that has been silent for longest is dropped. */
    private static final int MOST_WAITING = 256;

    private static final int MOST_LINKS = 4096;

    final Path path;
    private final Predicate<byte[]> accepts;
    private final ServerSocketChannel channel;
    private final Selector selector;
    private final SequencedMap<SocketChannel, ByteBuffer> waiting = new LinkedHashMap<>();
    private final int mostLinks;
    private final List<SocketChannel> linked = new ArrayList<>();
    private @Nullable Path pointer;

    SocketServer(Path folder, Predicate<byte[]> accepts) throws IOException {
        this(folder, accepts, MOST_LINKS);
    }

    SocketServer(Path folder, Predicate<byte[]> accepts, int mostLinks) throws IOException {
        this.mostLinks = mostLinks;
        this.accepts = accepts;
        path = folder.resolve("socket");
        channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.bind(UnixDomainSocketAddress.of(path), 1024).configureBlocking(false);
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------"));
            selector = Selector.open();
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    void serve(Consumer<Link> accepted) throws IOException {
        channel.register(selector, SelectionKey.OP_ACCEPT);
        Thread.ofPlatform().name("troupe-accept").daemon().start(() -> {
            try {
                while (selector.isOpen()) {
                    serveOnce(accepted);
                }
            } catch (ClosedSelectorException | CancelledKeyException _) {
                // The node has closed.
            } finally {
                List.copyOf(waiting.keySet()).forEach(this::drop);
            }
        });
    }

    private void serveOnce(Consumer<Link> accepted) {
        try {
            List<SelectionKey> ready = new ArrayList<>();
            selector.select(ready::add);
            for (SelectionKey key : ready) {
                if (key.channel() instanceof SocketChannel client) {
                    hear(client, key, accepted);
                } else {
                    accept();
                }
            }
        } catch (IOException e) {
            if (selector.isOpen()) {
                LOG.warn("Cannot accept a connection: {}", e.getMessage());
                // Most likely out of descriptors, which trying again at once would not mend.
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }

    private void accept() throws IOException {
        SocketChannel client = channel.accept();
        if (client != null) {
            waiting.put(client, ByteBuffer.allocate(Credentials.TOKEN_BYTES));
            client.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            if (waiting.size() > MOST_WAITING) {
                drop(waiting.firstEntry().getKey());
            }
        }
    }

    private void hear(SocketChannel client, SelectionKey key, Consumer<Link> accepted) {
        ByteBuffer shown = waiting.get(client);
        try {
            if (shown == null || client.read(shown) < 0) {
                drop(client);
            } else if (!shown.hasRemaining() && isToken(shown)) {
                admit(client, key, accepted);
            } else if (!shown.hasRemaining()) {
                client.write(SocketLink.refusal());
                drop(client);
            }
        } catch (IOException e) {
            LOG.debug("A client went away before it was accepted", e);
            drop(client);
        }
    }

    private void admit(SocketChannel client, SelectionKey key, Consumer<Link> accepted) throws IOException {
        linked.removeIf(each -> !each.isOpen());
        if (linked.size() >= mostLinks) {
            client.write(SocketLink.full(mostLinks));
            drop(client);
            return;
        }
        waiting.remove(client);
        key.cancel();
        linked.add(client);
        accepted.accept(SocketLink.over(client, "the client"));
    }

    private boolean isToken(ByteBuffer shown) {
        byte[] bytes = new byte[Credentials.TOKEN_BYTES];
        shown.get(0, bytes);
        return accepts.test(bytes);
    }

    private void drop(SocketChannel client) {
        try (client) {
            waiting.remove(client);
        } catch (IOException e) {
            LOG.debug("A socket did not close cleanly", e);
        }
    }

    /** Lets drivers on this machine find the socket by the node's address. Without it they use gRPC. */
    void advertise(String host, int port) {
        try {
            Path link = LocalSockets.pointer(Home.directory(), host, port);
            Home.create(requireNonNull(link.getParent()));
            Files.deleteIfExists(link);
            pointer = Files.createSymbolicLink(link, path);
        } catch (IOException e) {
            LOG.warn(
                    "Drivers on this machine will use gRPC, as the node cannot write to {}: {}",
                    Home.directory(),
                    e.toString());
        }
    }

    @Override
    public void close() throws IOException {
        try (channel;
                selector) {
            if (pointer != null
                    && Files.isSymbolicLink(pointer)
                    && Files.readSymbolicLink(pointer).equals(path)) {
                Files.delete(pointer);
            }
        }
    }
}
