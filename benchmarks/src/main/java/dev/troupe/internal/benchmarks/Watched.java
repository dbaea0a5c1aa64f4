package dev.troupe.internal.benchmarks;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;

/** What it costs a job to be looked at. */
final class Watched {
    static final String NAME = "watched";
    private static final int PAIRS_PER_REPEAT = 4;

    private Watched() {}

    static void run(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes();
                Cluster cluster = Cluster.connect(nodes.add("--cpus=2"));
                HttpClient client = HttpClient.newHttpClient()) {
            String job = cluster.jobId();
            HttpRequest page = Nodes.request("/api/v1/live?of=status&of=jobs/" + job + "&of=jobs/" + job + "/timeline");
            HttpRequest metrics = Nodes.request("/metrics");
            DoubleSupplier rate =
                    () -> bench.stepsPerSecond(() -> Ref.getAll(TaskGraphs.empty(cluster, OneNode.BATCH)));
            double[] shares = new double[PAIRS_PER_REPEAT * bench.repeats()];
            // Windows differ by more than watching costs, so each is set beside its neighbour.
            for (int i = -PAIRS_PER_REPEAT; i < shares.length; i++) {
                double alone = rate.getAsDouble();
                try (InputStream events = client.sendAsync(page, HttpResponse.BodyHandlers.ofInputStream())
                        .join()
                        .body()) {
                    Thread.ofPlatform().daemon().start(() -> drain(events));
                    var scraped = client.sendAsync(metrics, HttpResponse.BodyHandlers.discarding());
                    shares[Math.max(0, i)] = 100 * rate.getAsDouble() / alone;
                    Bench.check(scraped.join().statusCode() == 200, "the scrape");
                }
            }
            bench.report("tasks_async_watched", shares, "% of the rate unwatched");
            listing(bench, cluster, client, Nodes.request("/api/v1/tasks"));
        }
    }

    private static void drain(InputStream events) {
        try {
            events.transferTo(OutputStream.nullOutputStream());
        } catch (IOException _) {
            // The window is over.
        }
    }

    /** Lists a job of a million queued tasks, whose actor is called meanwhile. */
    private static void listing(Bench bench, Cluster cluster, HttpClient client, HttpRequest tasks) {
        ActorHandle<OneNode.Pinger> actor = cluster.spawn(OneNode.Pinger::new);
        Ref<Void> gate = cluster.run(() -> Thread.sleep(Duration.ofHours(1)));
        TaskBuilder later = cluster.task().after(gate);
        List<Ref<Void>> refs =
                Stream.generate(() -> later.run(() -> {})).limit(1_000_000).toList();
        var _ = Usage.heapMegabytes();
        bench.report(
                "list_1m_longest_call",
                bench.sample(() -> {
                    var listed = client.sendAsync(tasks, HttpResponse.BodyHandlers.discarding());
                    double longest = 0;
                    while (!listed.isDone()) {
                        longest = Math.max(
                                longest,
                                bench.timed(
                                        () -> actor.run(OneNode.Pinger::ping).get()));
                    }
                    Bench.check(
                            listed.join().statusCode() == 200 && !refs.getLast().isDone(), "the listing");
                    return longest;
                }),
                "s");
    }
}
