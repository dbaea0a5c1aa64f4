package dev.troupe.pekko;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.RefStream;
import dev.troupe.Submitter;
import dev.troupe.Task1;
import dev.troupe.internal.spi.EventFeed;
import dev.troupe.internal.spi.Implementation;
import dev.troupe.internal.spi.work.RepeatedSubmitter;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.ActorAttributes;
import org.apache.pekko.stream.Supervision;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Source;

/** Parts for Pekko Streams. They run in your actor system. */
public final class TroupeStreams {
    private TroupeStreams() {}

    /**
     * Returns a flow that runs a function on each element as a task, and emits the results in order. It takes no more
     * elements while {@code parallelism} results are unfinished or not yet demanded. What the function captures is
     * copied by this call.
     *
     * <p>A task that fails for good fails the stream with what {@link Ref#get()} throws, and one that returns null with
     * {@link NullPointerException}. A supervision strategy may resume instead. When the stream fails or is cancelled,
     * its unfinished tasks are cancelled.
     *
     * @param tasks a cluster, or a builder with the tasks' options
     * @throws IllegalArgumentException if the parallelism is less than one
     * @throws dev.troupe.SerializationException if something that the function captures cannot travel
     */
    public static <T, R> Flow<T, R, NotUsed> tasks(Submitter tasks, int parallelism, Task1<? super T, R> function) {
        requireNonNull(tasks, "tasks");
        requireNonNull(function, "function");
        if (parallelism < 1) {
            throw new IllegalArgumentException("the parallelism must be at least 1, but is " + parallelism);
        }
        Function<T, Ref<R>> submit =
                (tasks instanceof Cluster cluster ? cluster.task() : tasks) instanceof RepeatedSubmitter applier
                        ? applier.applying(function)
                        : element -> tasks.submit(() -> function.call(element));
        return Flow.<T, R, NotUsed>fromMaterializer((_, _) -> {
                    // Storing a large element may wait, which a dispatcher's thread must not.
                    ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
                    return Flow.<T>create()
                            .mapAsync(parallelism, element -> start(threads, submit, element))
                            .watchTermination((nothing, ended) -> {
                                var _ = ended.whenComplete((_, _) -> threads.shutdownNow());
                                return nothing;
                            });
                })
                .mapMaterializedValue(_ -> NotUsed.getInstance());
    }

    private static <T, R> CompletionStage<R> start(ExecutorService threads, Function<T, Ref<R>> submit, T element) {
        CompletableFuture<R> result = new CompletableFuture<>();
        threads.execute(() -> {
            try {
                Ref<R> ref = submit.apply(element);
                try {
                    result.complete(requireNonNull(ref.get(), "a task returned null, which a stream cannot carry"));
                } finally {
                    ref.cancel();
                    ref.release();
                }
            } catch (RuntimeException | Error e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }

    /**
     * Returns a source of a stream's values, which reads only as they are demanded. It can be materialized once. When it ends, for
     * whatever reason, the stream is closed. A null value fails it with {@link NullPointerException}.
     */
    public static <R> Source<R, NotUsed> source(RefStream<R> stream) {
        requireNonNull(stream, "stream");
        AtomicBoolean used = new AtomicBoolean();
        return Source.<R, NotUsed>fromMaterializer((_, _) -> {
                    if (used.getAndSet(true)) {
                        throw new IllegalStateException("a stream's values can be read only once");
                    }
                    Iterator<R> values = stream.iterator();
                    // Reading waits, which a dispatcher's thread must not.

                    return Source.repeat(values)
                            .mapAsync(1, each -> {
                                CompletableFuture<Optional<R>> next = new CompletableFuture<>();
                                Thread.ofVirtual().start(() -> {
                                    try {
                                        next.complete(
                                                each.hasNext()
                                                        ? Optional.of(requireNonNull(
                                                                each.next(),
                                                                "a null was emitted, which a stream cannot carry"))
                                                        : Optional.empty());
                                    } catch (RuntimeException | Error e) {
                                        next.completeExceptionally(e);
                                    }
                                });
                                return next;
                            })
                            .withAttributes(ActorAttributes.withSupervisionStrategy(Supervision.getStoppingDecider()))
                            .takeWhile(Optional::isPresent)
                            .map(Optional::orElseThrow)
                            .watchTermination((nothing, ended) -> {
                                var _ = ended.whenComplete((_, _) -> stream.close());
                                return nothing;
                            });
                })
                .mapMaterializedValue(_ -> NotUsed.getInstance());
    }

    /**
     * Returns a source of the events that the heads have kept, and then of each new one as it happens. It goes on through
     * a change of heads, and repeats nothing. It misses those that a head had not passed on when it was lost, and the
     * oldest if more than 1,000 wait for demand.
     *
     * <p>It never completes. When the job ends, it fails with {@link dev.troupe.ClusterUnavailableException}.
     */
    public static Source<NodeEvent, NotUsed> events(Cluster cluster) {
        requireNonNull(cluster, "cluster");
        return Source.lazySource(() -> Source.repeat(Implementation.get().events(cluster)))
                .mapAsync(1, TroupeStreams::next)
                .mapConcat(items -> items)
                .map(NodeEvent::new)
                .mapMaterializedValue(_ -> NotUsed.getInstance());
    }

    /** Pekko would pass on the wrapper in which a dependent stage holds its failure. */
    private static CompletionStage<List<EventFeed.Item>> next(EventFeed feed) {
        CompletableFuture<List<EventFeed.Item>> plain = new CompletableFuture<>();
        var _ = feed.next().whenComplete((items, failure) -> {
            if (failure == null) {
                plain.complete(items);
            } else {
                plain.completeExceptionally(requireNonNullElse(failure.getCause(), failure));
            }
        });
        return plain;
    }
}
