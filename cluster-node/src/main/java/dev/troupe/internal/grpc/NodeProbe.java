package dev.troupe.internal.grpc;

import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.grpc.ProbeResult.Description;
import dev.troupe.internal.journal.Json;
import dev.troupe.internal.wire.Wire;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Asks some nodes, all at once, to describe themselves. */
public final class NodeProbe implements AutoCloseable {
    private final List<GrpcChannel> connections = new ArrayList<>();
    private final Map<HostPort, CompletableFuture<ProbeResult>> answers = new LinkedHashMap<>();

    public NodeProbe(Collection<HostPort> nodes, Tls tls, Duration timeout) {
        for (HostPort node : nodes) {
            answers.computeIfAbsent(node, _ -> ask(node, tls, timeout));
        }
    }

    /** Completes when every node has answered or run out of time, or sooner when one answer is enough. */
    public CompletableFuture<?> done(Predicate<ProbeResult> enough) {
        CompletableFuture<Void> done = CompletableFuture.allOf(answers.values().toArray(CompletableFuture[]::new));
        for (CompletableFuture<ProbeResult> answer : answers.values()) {
            var _ = answer.thenApply(value -> enough.test(value) && done.complete(null));
        }
        return done;
    }

    /** Returns the answers so far, in the order of asking. */
    public Map<HostPort, ProbeResult> answers() {
        Map<HostPort, ProbeResult> now = new LinkedHashMap<>();
        answers.forEach((node, answer) -> now.put(node, answer.getNow(new ProbeResult.Silent())));
        return now;
    }

    @Override
    public void close() {
        connections.forEach(GrpcChannel::close);
    }

    private CompletableFuture<ProbeResult> ask(HostPort node, Tls tls, Duration timeout) {
        GrpcChannel connection;
        try {
            connection = new GrpcChannel(node, tls);
        } catch (IllegalArgumentException _) {
            return CompletableFuture.completedFuture(new ProbeResult.Absent());
        }
        connections.add(connection);
        Reply reply = new Reply();
        ClientCall<byte[], byte[]> call = connection.call(
                NodeService.DESCRIBE, CallOptions.DEFAULT.withDeadlineAfter(timeout.toMillis(), TimeUnit.MILLISECONDS));
        call.start(reply, NodeService.headers(Wire.VERSION));
        call.request(2);
        call.sendMessage(new byte[0]);
        call.halfClose();
        return reply.answer;
    }

    private static final class Reply extends ClientCall.Listener<byte[]> {
        final CompletableFuture<ProbeResult> answer = new CompletableFuture<>();

        @Override
        public void onHeaders(Metadata headers) {
            NodeService.version(headers).ifPresent(version -> {
                if (version != Wire.VERSION) {
                    answer.complete(new ProbeResult.OtherVersion(version));
                }
            });
        }

        @Override
        public void onMessage(byte[] json) {
            try {
                Description description = answer.isDone() ? null : Json.read(json, Description.class);
                answer.complete(description == null ? new ProbeResult.Absent() : description);
            } catch (IOException _) {
                answer.complete(new ProbeResult.Absent());
            }
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            onHeaders(trailers);
            if (Tls.metAStranger(status.getCause())) {
                answer.complete(new ProbeResult.Stranger());
            }
            answer.complete(
                    status.getCode() == Status.Code.DEADLINE_EXCEEDED
                            ? new ProbeResult.Silent()
                            : new ProbeResult.Absent());
        }
    }
}
