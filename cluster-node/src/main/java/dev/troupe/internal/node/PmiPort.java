package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.troupe.internal.process.Pump;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** The loopback port on which one rank speaks PMI. It serves only a caller that knows the rank's id. */
final class PmiPort implements AutoCloseable {
    private static final int LONGEST_GREETING = 256;
    private static final int GREETING_WITHIN_MS = 10_000;

    private final ServerSocket server;
    private final Thread acceptor;
    private volatile @Nullable Socket caller;
    private volatile @Nullable Pump pump;

    PmiPort(int id, Pump.Sink sink) throws IOException {
        server = new ServerSocket(0, 8, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        acceptor = Thread.ofPlatform().name("troupe-pmi").daemon().unstarted(() -> serve(id, sink));
        acceptor.start();
    }

    String address() {
        return "127.0.0.1:" + server.getLocalPort();
    }

    /** One caller after another, as a rank may be a script that runs several MPI programs. */
    private void serve(int id, Pump.Sink sink) {
        while (!server.isClosed()) {
            try (Socket accepted = server.accept()) {
                caller = accepted;
                String greeting = server.isClosed() ? "" : greetingOf(accepted);
                if (List.of(greeting.strip().split(" ", -1)).contains("pmiid=" + id)) {
                    sink.accept(greeting.getBytes(ISO_8859_1));
                    CountDownLatch hungUp = new CountDownLatch(1);
                    pump = new Pump(closing(accepted.getInputStream(), hungUp), sink);
                    hungUp.await();
                }
            } catch (IOException e) {
                // The port is closed, or this caller said nothing.
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    private static InputStream closing(InputStream stream, CountDownLatch closed) {
        return new FilterInputStream(stream) {
            @Override
            public void close() {
                closed.countDown();
            }
        };
    }

    private static String greetingOf(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(GREETING_WITHIN_MS);
        StringBuilder line = new StringBuilder();
        for (int next = 0; next != '\n' && line.length() < LONGEST_GREETING; line.append((char) next)) {
            next = socket.getInputStream().read();
            if (next < 0) {
                throw new EOFException();
            }
        }
        socket.setSoTimeout(0);
        return line.toString();
    }

    void send(String lines) {
        Socket current = caller;
        try {
            if (current != null) {
                current.getOutputStream().write(lines.getBytes(ISO_8859_1));
            }
        } catch (IOException e) {
            // The rank has hung up, and its exit is reported.
        }
    }

    /** Waits until what a rank sent before it exited has been passed on. */
    void awaitEnd() throws IOException, InterruptedException {
        Pump current = pump;
        if (current != null) {
            current.awaitEnd();
        }
    }

    @Override
    public void close() {
        try (server;
                var _ = caller) {
            acceptor.interrupt();
            Pump current = pump;
            if (current != null) {
                current.abandon();
            }
        } catch (IOException e) {
            // Both are closed whatever they say.
        }
    }
}
