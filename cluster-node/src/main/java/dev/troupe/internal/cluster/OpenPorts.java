package dev.troupe.internal.cluster;

import dev.troupe.internal.grpc.HostPort;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Finds the nodes that still accept connections. Their kernels do that, however starved or paused their processes are. */
final class OpenPorts {
    private static final int CONNECT_WITHIN_MS = 1000;

    private OpenPorts() {}

    /** Blocks for about a second at most. Two ports must be open, as another program may have taken one. */
    static List<HostPort> among(List<HostPort> nodes) {
        List<CompletableFuture<List<HostPort>>> tries = nodes.stream()
                .map(node -> CompletableFuture.supplyAsync(
                        () -> accepts(node.host(), node.port() + HostPort.ARTERY) && accepts(node.host(), node.port())
                                ? List.of(node)
                                : List.<HostPort>of(),
                        Thread.ofPlatform().name("troupe-open-ports").daemon()::start))
                .toList();
        return tries.stream().flatMap(each -> each.join().stream()).toList();
    }

    private static boolean accepts(String host, int port) {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(host, port), CONNECT_WITHIN_MS);
            return true;
        } catch (IOException | IllegalArgumentException _) {
            return false;
        }
    }
}
