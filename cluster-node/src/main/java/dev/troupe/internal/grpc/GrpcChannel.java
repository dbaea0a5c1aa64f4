package dev.troupe.internal.grpc;

import dev.troupe.internal.credentials.Tls;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.okhttp.OkHttpChannelBuilder;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;

/** A channel to one node, with threads of its own, since those that gRPC shares would outlive it. */
final class GrpcChannel implements AutoCloseable {
    private static final ThreadFactory THREADS =
            Thread.ofPlatform().name("troupe-grpc-", 0).daemon().factory();

    /** Over TLS it warns every user that Android's libraries are missing. A logger that nobody holds forgets its level. */
    private static final Logger PLATFORM = Logger.getLogger("io.grpc.okhttp.internal.Platform");

    static {
        PLATFORM.setLevel(Level.SEVERE);
    }

    // gRPC hands over last tasks while it shuts down. They still get a thread, which ends as soon as it is idle.
    private final ThreadPoolExecutor transport =
            new ThreadPoolExecutor(0, 16, 1, TimeUnit.MINUTES, new SynchronousQueue<>(), THREADS);
    private final ScheduledThreadPoolExecutor serial =
            new ScheduledThreadPoolExecutor(1, THREADS, new ThreadPoolExecutor.DiscardPolicy());
    private final Sockets sockets = new Sockets();
    private final ManagedChannel channel;

    GrpcChannel(HostPort node, Tls tls) {
        serial.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        serial.setRemoveOnCancelPolicy(true);
        channel = OkHttpChannelBuilder.forAddress(node.host(), node.port())
                .socketFactory(sockets)
                .sslSocketFactory(tls.sockets())
                .tlsConnectionSpec(new String[] {Tls.PROTOCOL}, new String[] {Tls.CIPHER})
                .overrideAuthority(Tls.NAME)
                // Not a direct executor: the transport would call listeners with its own lock held.
                .executor(serial)
                .transportExecutor(transport)
                .offloadExecutor(transport)
                .scheduledExecutorService(serial)
                .proxyDetector(_ -> null)
                .disableRetry()
                .disableServiceConfigLookUp()
                .flowControlWindow(4 << 20)
                .keepAliveTime(20, TimeUnit.SECONDS)
                .keepAliveTimeout(20, TimeUnit.SECONDS)
                .build();
    }

    ClientCall<byte[], byte[]> call(String method, CallOptions options) {
        return channel.newCall(NodeService.method(method), options);
    }

    /** Returns one thread, which does nothing once the connection is closed. */
    ScheduledExecutorService serial() {
        return serial;
    }

    @Override
    public void close() {
        serial.execute(() -> {
            channel.shutdownNow();
            sockets.close();
            serial.shutdown();
            transport.setKeepAliveTime(1, TimeUnit.MILLISECONDS);
        });
    }

    /** Says why a call ended, without gRPC's own vocabulary where there is a plainer cause. */
    static String explain(Status status) {
        Throwable cause = status.getCause();
        if (cause != null && cause.getMessage() != null) {
            return cause.getMessage();
        }
        return status.getDescription() != null
                ? status.getDescription()
                : status.getCode().toString();
    }
}
