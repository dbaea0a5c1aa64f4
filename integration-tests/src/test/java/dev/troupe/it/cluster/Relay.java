package dev.troupe.it.cluster;

import dev.troupe.testkit.TestNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Passes TCP connections on to a node, until it is closed and cuts them. */
final class Relay implements AutoCloseable {
    private final ServerSocket server = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

    Relay(TestNode node) throws IOException {
        var _ = threads.submit(() -> {
            while (true) {
                Socket driver = server.accept();
                sockets.add(driver);
                Socket target = new Socket(
                        server.getInetAddress(),
                        URI.create("//" + node.address()).getPort());
                sockets.add(target);
                var _ = threads.submit(() -> driver.getInputStream().transferTo(target.getOutputStream()));
                var _ = threads.submit(() -> target.getInputStream().transferTo(driver.getOutputStream()));
            }
        });
    }

    String address() {
        return "127.0.0.1:" + server.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        server.close();
        for (Socket socket : sockets) {
            socket.close();
        }
        threads.close();
    }
}
