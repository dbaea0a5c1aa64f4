package dev.troupe.internal.node;

import dev.troupe.internal.home.Home;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.LocalSockets;
import dev.troupe.internal.link.SocketLink;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts the links of workers, and of drivers on this machine. */
final class SocketServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SocketServer.class);

    final Path path;
    private final ServerSocketChannel channel;
    private @Nullable Path pointer;

    SocketServer(Path folder) throws IOException {
        path = folder.resolve("socket");
        channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.bind(UnixDomainSocketAddress.of(path), 1024);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    void serve(Consumer<Link> accepted) {
        Thread.ofPlatform().name("troupe-accept").daemon().start(() -> {
            while (channel.isOpen()) {
                try {
                    accepted.accept(SocketLink.over(channel.accept(), "the client"));
                } catch (ClosedChannelException e) {
                    return;
                } catch (IOException e) {
                    LOG.warn("Cannot accept a connection: {}", e.getMessage());
                    // Most likely out of descriptors, which trying again at once would not mend.
                    LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
                }
            }
        });
    }

    /** Lets drivers on this machine find the socket by the node's address. Without it they use gRPC. */
    void advertise(String host, int port) {
        try {
            Path link = LocalSockets.pointer(Home.directory(), host, port);
            Files.createDirectories(link.getParent());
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
        try (channel) {
            if (pointer != null
                    && Files.isSymbolicLink(pointer)
                    && Files.readSymbolicLink(pointer).equals(path)) {
                Files.delete(pointer);
            }
        }
    }
}
