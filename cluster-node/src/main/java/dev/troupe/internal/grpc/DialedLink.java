package dev.troupe.internal.grpc;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Wire;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** A driver's end of a gRPC link. A call is not thread-safe, so all writing is done on the connection's one thread. */
final class DialedLink extends ChunkedLink {
    private final HostPort node;
    private final Credentials credentials;
    private final int version;
    private final GrpcChannel connection;
    private final ClientCall<byte[], byte[]> call;
    private final CompletableFuture<Link> opened = new CompletableFuture<>();
    private final AtomicBoolean woken = new AtomicBoolean();
    private boolean halfClosed;

    DialedLink(HostPort node, Credentials credentials, int version) {
        this.credentials = credentials;
        this.node = node;
        this.version = version;
        connection = new GrpcChannel(node, credentials.tls());
        call = connection.call(NodeService.ATTACH, CallOptions.DEFAULT);
    }

    /** Completes when the node has taken the link. */
    CompletableFuture<Link> open() {
        call.start(new Events(), NodeService.headers(version));
        return opened;
    }

    @Override
    void wake() {
        if (woken.compareAndSet(false, true)) {
            connection.serial().execute(this::write);
        }
    }

    @Override
    void startReading() {
        call.request(2);
    }

    @Override
    void linger() {
        var _ = connection
                .serial()
                .schedule(() -> end("the link was closed"), LINGER.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    void release() {
        connection.close();
    }

    private void write() {
        woken.set(false);
        try {
            while (call.isReady()) {
                byte[] chunk = takeChunk();
                if (chunk == null) {
                    break;
                }
                call.sendMessage(chunk);
            }
            if (!halfClosed && drained()) {
                halfClosed = true;
                call.halfClose();
            }
        } catch (RuntimeException e) {
            end("a message could not be sent: " + e);
        }
    }

    private final class Events extends ClientCall.Listener<byte[]> {
        @Override
        public void onHeaders(Metadata headers) {
            if (NodeService.version(headers).isEmpty()) {
                opened.completeExceptionally(new IOException(node + " is not a Troupe node"));
            } else if (!refusedForVersion(headers) && headers.containsKey(NodeService.ATTACHED)) {
                opened.complete(DialedLink.this);
            }
        }

        @Override
        public void onMessage(byte[] chunk) {
            chunkArrived(chunk);
            call.request(1);
        }

        @Override
        public void onReady() {
            wake();
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            if (Tls.metAStranger(status.getCause())) {
                opened.completeExceptionally(
                        new ClusterUnavailableException(credentials.refusedBy("the node at " + node)));
            } else if (!refusedForVersion(trailers)) {
                opened.completeExceptionally(new IOException(GrpcChannel.explain(status)));
            }
            end(
                    status.isOk()
                            ? "the link was closed"
                            : "the connection to " + node + " was lost: " + GrpcChannel.explain(status));
        }

        private boolean refusedForVersion(Metadata headers) {
            int theirs = NodeService.version(headers).orElse(version);
            if (theirs != version) {
                opened.completeExceptionally(
                        new ClusterUnavailableException(Wire.versionMismatch("the node at " + node, theirs)));
            }
            return theirs != version;
        }
    }
}
