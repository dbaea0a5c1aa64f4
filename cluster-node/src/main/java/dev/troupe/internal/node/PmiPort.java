package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.troupe.internal.process.StreamPump;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.wire.PmixLines;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The loopback port on which one rank speaks PMI-1 or PMIx. It serves only a caller that knows the rank's id. */
final class PmiPort implements AutoCloseable {
    private static final int LONGEST_GREETING = 1024;
    private static final int GREETING_WITHIN_MS = 10_000;

    /** At this bound the caller that has waited longest is dropped. A rank greets as it connects. */
    static final int MOST_CALLERS = 16;

    /** Takes a connection that speaks PMIx, and what has been read of it. It returns as {@link PmixHost#relay} does. */
    interface Pmix {
        Optional<String> serve(Socket socket, byte[] greeting) throws InterruptedException;
    }

    private record Caller(Socket socket, Thread listener) {
        void dismiss() {
            try (socket) {
                listener.interrupt();
            } catch (IOException e) {
                // It is closed whatever it says.
            }
        }
    }

    private final List<Caller> callers = new ArrayList<>();
    private final Set<Socket> relayed = ConcurrentHashMap.newKeySet();
    private final Pmix pmix;
    private final Semaphore turn = new Semaphore(1, true);
    private final ServerSocket server;
    private final Thread acceptor;
    private volatile @Nullable Socket caller;
    private volatile @Nullable StreamPump pump;

    PmiPort(int id, StreamPump.Sink sink, Pmix pmix) throws IOException {
        this.pmix = pmix;
        server = new ServerSocket(0, 64, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        acceptor = Thread.ofPlatform().name("troupe-pmi").daemon().unstarted(() -> accept(id, sink));
        acceptor.start();
    }

    String address() {
        return "127.0.0.1:" + server.getLocalPort();
    }

    /** Each caller is heard on a thread of its own, so that a silent stranger does not keep the rank waiting. */
    private void accept(int id, StreamPump.Sink sink) {
        while (!server.isClosed()) {
            try {
                Socket accepted = server.accept();
                Thread listener = Thread.ofPlatform()
                        .name("troupe-pmi-caller")
                        .daemon()
                        .unstarted(() -> serve(accepted, id, sink));
                if (admit(new Caller(accepted, listener))) {
                    listener.start();
                }
            } catch (IOException e) {
                // The port is closed, which also interrupts this pause, or the process is out of descriptors for now.
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        }
    }

    private synchronized boolean admit(Caller newcomer) {
        callers.removeIf(each -> each.socket.isClosed());
        if (callers.size() >= MOST_CALLERS) {
            callers.stream()
                    .filter(each -> !each.socket.equals(caller) && !relayed.contains(each.socket))
                    .findFirst()
                    .ifPresent(Caller::dismiss);
        }
        callers.add(newcomer);
        if (server.isClosed()) {
            newcomer.dismiss();
        }
        return !newcomer.socket.isClosed();
    }

    private void serve(Socket accepted, int id, StreamPump.Sink sink) {
        try (accepted) {
            String namespace = PmixLines.namespaceOf(id) + "\0";
            String greeting = greetingOf(accepted, namespace);
            if (greeting.endsWith(namespace)) {
                relayPmix(accepted, greeting, sink);
            } else if (List.of(greeting.strip().split(" ", -1)).contains("pmiid=" + id)) {
                relay(accepted, greeting, sink);
            }
        } catch (IOException | InterruptedException e) {
            // It said nothing, or was dismissed.
        }
    }

    private void relayPmix(Socket rank, String greeting, StreamPump.Sink sink)
            throws IOException, InterruptedException {
        relayed.add(rank);
        try {
            Optional<String> trouble = pmix.serve(rank, greeting.getBytes(ISO_8859_1));
            if (trouble.isPresent()) {
                turn.acquire();
                String why = Excerpt.within(trouble.get()).replaceAll("\\s", "\t");
                sink.accept(("cmd=" + PmixLines.TROUBLE + " why=" + why + "\n").getBytes(ISO_8859_1));
                // The launcher ends the rank, which closes this port.
                Thread.currentThread().join();
            }
        } finally {
            relayed.remove(rank);
        }
    }

    /** One after another, as a rank may be a script that runs several MPI programs. */
    private void relay(Socket rank, String greeting, StreamPump.Sink sink) throws IOException, InterruptedException {
        turn.acquire();
        try {
            synchronized (this) {
                caller = rank;
            }
            InputStream input = rank.getInputStream();
            sink.accept(greeting.getBytes(ISO_8859_1));
            CountDownLatch hungUp = new CountDownLatch(1);
            pump = new StreamPump(closing(input, hungUp), sink);
            hungUp.await();
        } finally {
            turn.release();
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

    /** Reads PMI-1's first line, or PMIx's handshake as far as the namespace. */
    private static String greetingOf(Socket socket, String namespace) throws IOException {
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(GREETING_WITHIN_MS);
        StringBuilder line = new StringBuilder();
        for (int next = 0;
                line.length() < LONGEST_GREETING
                        && (line.indexOf("cmd=") == 0 ? next != '\n' : line.indexOf(namespace) < 0);
                line.append((char) next)) {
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
        StreamPump current = pump;
        if (current != null) {
            current.awaitEnd();
        }
    }

    @Override
    public void close() {
        hangUp();
        try {
            // The system keeps the port open until the thread has left its accept.
            acceptor.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void hangUp() {
        try (server) {
            acceptor.interrupt();
            callers.forEach(Caller::dismiss);
            StreamPump current = pump;
            if (current != null) {
                current.abandon();
            }
        } catch (IOException e) {
            // It is closed whatever it says.
        }
    }
}
