package dev.troupe.internal.autoscaler.provider;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.provisioner.ProvisionerCalls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves a {@link ProviderGuard} to those who have the cluster's certificate. */
public final class ProvisionerServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProvisionerServer.class);

    /** Further ones wait. A launch keeps its connection until the instance has started. */
    private static final int MOST_CONNECTIONS = 1024;

    private static final int SILENCE_MS = 30_000;

    private final ProviderGuard guard;
    private final Credentials credentials;
    private final ServerSocket listener;
    private final Semaphore room = new Semaphore(MOST_CONNECTIONS);

    public ProvisionerServer(ProviderGuard guard, Credentials credentials, String host, int port) throws IOException {
        this.guard = guard;
        this.credentials = credentials;
        var _ = credentials.tls();
        listener = new ServerSocket(port, MOST_CONNECTIONS, InetAddress.getAllByName(host)[0]);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Returns once this is closed. */
    public void serve() throws IOException {
        try {
            while (true) {
                room.acquireUninterruptibly();
                Socket accepted = listener.accept();
                Thread.startVirtualThread(() -> answer(accepted));
            }
        } catch (IOException e) {
            if (!listener.isClosed()) {
                throw e;
            }
        }
    }

    private void answer(Socket accepted) {
        try (accepted;
                Socket socket = credentials.tls().secure(accepted, false)) {
            socket.setSoTimeout(SILENCE_MS);
            ProvisionerCalls.write(socket, guard.answer(ProvisionerCalls.read(socket)));
        } catch (IOException | InterruptedException e) {
            // A readiness probe ends here too.
            LOG.debug("A call from {} was not answered", accepted.getRemoteSocketAddress(), e);
        } finally {
            room.release();
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
