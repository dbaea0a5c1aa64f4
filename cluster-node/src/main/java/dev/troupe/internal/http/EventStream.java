package dev.troupe.internal.http;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.apache.pekko.NotUsed;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.MediaTypes;
import org.apache.pekko.stream.SharedKillSwitch;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;

/** Sends the answers of some routes as server-sent events, each whenever it has changed. */
final class EventStream {
    private static final Duration EVERY = Duration.ofSeconds(1);
    private static final int MOST_ROUTES = 8;
    private static final int MOST_STREAMS = 32;

    private final ExecutorService threads;
    private final SharedKillSwitch closing;
    private final Predicate<HttpRequest> mayRead;
    private final Semaphore streams = new Semaphore(MOST_STREAMS);

    /** A stream ends when the node closes, and when its request may no longer read, as a sign-in has expired. */
    EventStream(ExecutorService threads, SharedKillSwitch closing, Predicate<HttpRequest> mayRead) {
        this.closing = closing;
        this.mayRead = mayRead;
        this.threads = threads;
    }

    HttpResponse stream(HttpCall call, Routes routes) {
        List<String> of = call.all("of");
        if (of.isEmpty()
                || of.size() > MOST_ROUTES
                || !of.stream().allMatch(path -> path.matches("(?!live|openapi|.*/profile)[a-z][\\w/?&=-]*"))) {
            throw new HttpStatusException(
                    400, "name 1 to " + MOST_ROUTES + " routes to follow, such as of=status&of=jobs");
        }
        Map<String, String> sent = new HashMap<>();
        var events = Source.tick(Duration.ZERO, EVERY, true)
                .takeWhile(_ -> mayRead.test(call.request()))
                .mapAsync(1, _ -> CompletableFuture.supplyAsync(() -> changes(of, routes, sent), threads))
                .onErrorComplete(RejectedExecutionException.class)
                .via(closing.<String>flow())
                .map(ByteString::fromString)
                .watchTermination((_, ended) -> ended.whenComplete((_, _) -> streams.release()))
                .mapMaterializedValue(_ -> NotUsed.getInstance());
        if (streams.availablePermits() == 0) {
            throw new HttpStatusException(503, "this node serves " + MOST_STREAMS + " live streams already");
        }
        // The answer to a client that has hung up is never run, so a place is taken only once it is.
        var counted = Source.fromMaterializer((_, _) -> streams.tryAcquire() ? events : Source.<ByteString>empty());
        return HttpResponse.create()
                .withEntity(HttpEntities.createChunked(ContentTypes.create(MediaTypes.TEXT_EVENT_STREAM), counted));
    }

    /** Ends with a beat, by which a client tells a quiet cluster from a lost connection. */
    private static String changes(List<String> paths, Routes routes, Map<String, String> sent) {
        StringBuilder text = new StringBuilder();
        for (String path : paths) {
            String json;
            try {
                json = Responses.text(routes.answer(HttpRequest.create(Routes.API + path)));
            } catch (IOException | InterruptedException | RuntimeException e) {
                HttpStatusException refusal = Routes.refusalFor(e);
                json = Responses.text(
                        new TreeMap<>(Map.of("error", String.valueOf(refusal.getMessage()), "status", refusal.status)));
            }
            if (!json.equals(sent.put(path, json))) {
                text.append("event: ")
                        .append(path)
                        .append("\ndata: ")
                        .append(json)
                        .append("\n\n");
            }
        }
        return text.append("event: beat\ndata: {}\n\n").toString();
    }
}
