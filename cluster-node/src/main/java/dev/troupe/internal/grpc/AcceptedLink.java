package dev.troupe.internal.grpc;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.Materializer;
import org.apache.pekko.stream.SharedKillSwitch;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.jspecify.annotations.Nullable;

final class AcceptedLink extends ChunkedLink {
    private final Materializer materializer;
    private final Runnable released;
    private final SharedKillSwitch streams = KillSwitches.shared("link");
    private final CompletableFuture<Boolean> listening = new CompletableFuture<>();
    private final AtomicReference<@Nullable CompletableFuture<Boolean>> writer = new AtomicReference<>();

    AcceptedLink(Source<byte[], NotUsed> incoming, Materializer materializer, Runnable released) {
        this.released = released;
        this.materializer = materializer;
        incoming.mapAsync(1, chunk -> listening.thenApply(_ -> chunk))
                .via(streams.flow())
                .runWith(Sink.foreach(this::chunkArrived), materializer)
                .whenCompleteAsync(
                        (_, failure) -> end(
                                failure == null
                                        ? "the link was closed"
                                        : "the connection was lost: " + failure.getMessage()),
                        Runnable::run);
    }

    /** Returns what to write. A chunk is made only on demand, so messages gather while the peer is slow. */
    Source<byte[], NotUsed> outgoing() {
        return Source.repeat(true)
                .mapAsync(1, _ -> somethingToWrite())
                .map(_ -> Optional.ofNullable(takeChunk()))
                .takeWhile(chunk -> chunk.isPresent() || !drained())
                .filter(Optional::isPresent)
                .map(Optional::get)
                .via(streams.flow())
                .watchTermination((_, done) -> {
                    done.whenCompleteAsync((_, _) -> close(), Runnable::run);
                    return NotUsed.getInstance();
                });
    }

    private CompletableFuture<Boolean> somethingToWrite() {
        CompletableFuture<Boolean> ready = new CompletableFuture<>();
        writer.set(ready);
        // Checked after the future is in place, so that a send in between is not missed.
        if (writable()) {
            wake();
        }
        return ready;
    }

    @Override
    void wake() {
        CompletableFuture<Boolean> ready = writer.getAndSet(null);
        if (ready != null) {
            ready.complete(true);
        }
    }

    @Override
    void startReading() {
        listening.complete(true);
    }

    @Override
    void linger() {
        try {
            materializer.scheduleOnce(
                    scala.jdk.javaapi.DurationConverters.toScala(LINGER), () -> end("the link was closed"));
        } catch (IllegalStateException _) {
            // The scheduler has stopped with the node, and the streams end with it.
        }
    }

    @Override
    void release() {
        released.run();
        streams.shutdown();
    }
}
