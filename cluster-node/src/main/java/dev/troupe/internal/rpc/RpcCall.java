package dev.troupe.internal.rpc;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.troupe.internal.operations.OperationException;
import dev.troupe.internal.spi.Excerpt;
import io.grpc.Status;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.apache.pekko.NotUsed;
import org.apache.pekko.grpc.GrpcServiceException;
import org.apache.pekko.stream.OverflowStrategy;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.stream.javadsl.SourceQueueWithComplete;
import org.jspecify.annotations.Nullable;

/** The work of one call. It has a thread that may block, which is interrupted once the caller has gone or its deadline has passed. */
final class RpcCall {
    interface Answer<T> {
        T get() throws IOException, InterruptedException;
    }

    interface Sender<T> {
        /** Blocks while the caller does not read. */
        void send(T message) throws InterruptedException;
    }

    interface Feed<T> {
        void sendAll(Sender<T> out) throws IOException, InterruptedException;
    }

    final boolean mayWrite;
    private final ExecutorService threads;
    private @Nullable Future<?> work;
    private boolean over;

    RpcCall(ExecutorService threads, boolean mayWrite) {
        this.threads = threads;
        this.mayWrite = mayWrite;
    }

    synchronized <T> CompletionStage<T> answer(Answer<T> answer) {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            work = over
                    ? null
                    : threads.submit(() -> {
                        try {
                            result.complete(answer.get());
                        } catch (IOException | InterruptedException | RuntimeException e) {
                            result.completeExceptionally(statusOf(e));
                        }
                    });
        } catch (RejectedExecutionException e) {
            result.completeExceptionally(statusOf(e));
        }
        return result;
    }

    <T> Source<T, NotUsed> stream(Feed<T> feed) {
        return Source.<T>queue(0, OverflowStrategy.backpressure()).mapMaterializedValue(queue -> {
            var _ = answer(() -> {
                        feed.sendAll(message -> offer(queue, message));
                        return queue;
                    })
                    .whenComplete((_, failure) -> {
                        if (failure == null) {
                            queue.complete();
                        } else {
                            queue.fail(failure);
                        }
                    });
            return NotUsed.getInstance();
        });
    }

    private static <T> void offer(SourceQueueWithComplete<T> queue, T message) throws InterruptedException {
        if (!await(queue.offer(message)).isEnqueued()) {
            throw new GrpcServiceException(Status.CANCELLED);
        }
    }

    /** Waits for a step of the stream from or to the caller. */
    static <T> T await(CompletionStage<T> step) throws InterruptedException {
        try {
            return step.toCompletableFuture().get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof InvalidProtocolBufferException malformed
                    ? OperationException.invalid("a message is malformed: " + malformed.getMessage())
                    : new GrpcServiceException(Status.CANCELLED.withDescription("the stream has broken off"));
        }
    }

    synchronized void end() {
        over = true;
        if (work != null) {
            work.cancel(true);
        }
    }

    private static GrpcServiceException statusOf(Exception failure) {
        if (failure instanceof GrpcServiceException status) {
            return status;
        }
        OperationException refusal = OperationException.of(failure);
        Status status = switch (refusal.reason) {
            case INVALID -> Status.INVALID_ARGUMENT;
            case NOT_FOUND -> Status.NOT_FOUND;
            case REFUSED -> Status.FAILED_PRECONDITION;
            case UNAVAILABLE -> Status.UNAVAILABLE;
            case INTERNAL -> Status.INTERNAL;
        };
        return new GrpcServiceException(status.withDescription(Excerpt.within(String.valueOf(refusal.getMessage()))));
    }
}
