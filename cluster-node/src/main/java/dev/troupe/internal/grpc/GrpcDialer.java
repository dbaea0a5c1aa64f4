package dev.troupe.internal.grpc;

import static java.util.Objects.requireNonNull;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.link.Dialer;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Wire;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Opens links over gRPC. It needs no actor system, so a driver starts none. */
public final class GrpcDialer implements Dialer {
    private final int version;

    public GrpcDialer() {
        this(Wire.VERSION);
    }

    GrpcDialer(int version) {
        this.version = version;
    }

    @Override
    public Link dial(String host, int port, Credentials credentials, Duration timeout) throws IOException {
        HostPort node = new HostPort(host, port);
        DialedLink link;
        try {
            link = new DialedLink(node, credentials, version);
        } catch (IllegalArgumentException e) {
            throw new IOException(node + " is not the address of a node", e);
        }
        try {
            return link.open().get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            link.end("the node did not take the link");
            if (e.getCause() instanceof ClusterUnavailableException refusal) {
                throw refusal;
            }
            throw new IOException(requireNonNull(e.getCause()).getMessage(), e);
        } catch (TimeoutException e) {
            link.end("the node did not answer");
            throw new IOException("no answer within " + timeout.toMillis() + " ms", e);
        } catch (InterruptedException _) {
            link.end("the dial was interrupted");
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while connecting to " + node);
        }
    }
}
