package dev.troupe.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.listing.EntityListing;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.StoreReport;
import dev.troupe.internal.wire.TimeHistogram;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.Collector;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** Answers Prometheus. Nothing is measured for it: each scrape reads the ledger's state into a registry of its own. */
record Metrics(String cluster, boolean head, LongSupplier dropped) {
    /** Users choose the names of resources and of kinds of entities. */
    private static final int MOST_RESOURCES = 32;

    private static final int MOST_KINDS = 100;

    HttpResponse scrape() {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

        try {
            String help = "Messages that this node had no way or no room for. They are sent again.";
            counter(registry, "messages.dropped", help, dropped.getAsLong());
            new JvmMemoryMetrics().bindTo(registry);
            new JvmThreadMetrics().bindTo(registry);
            new FileDescriptorMetrics().bindTo(registry);
            if (head) {
                QueryResult.Load load = (QueryResult.Load) QueryClient.inspect(cluster, new Query.Load());
                tasks(registry, load.tasks());
                times(
                        registry,
                        "queue",
                        "The time from having all arguments to starting.",
                        load.queueTimes(),
                        load.tasks().queuedMs() / 1e3);
                times(
                        registry,
                        "run",
                        "The time that attempts ran in their workers.",
                        load.runTimes(),
                        load.tasks().runMicros() / 1e6);
                nodes(registry, Status.of(cluster), load);
                stores(registry, (QueryResult.Objects) QueryClient.inspect(cluster, new Query.Stores()));
                entities(registry, EntityListing.items(cluster));
            }
            String text = registry.scrape();
            return HttpResponse.create()
                    .withEntity(ContentTypes.parse("text/plain; version=0.0.4; charset=UTF-8"), text.getBytes(UTF_8));
        } finally {

            registry.close();
        }
    }

    private static void tasks(MeterRegistry registry, JobHistory.Counts counts) {
        Map.of("pending", counts.pending(), "running", counts.running(), "blocked", counts.blocked())
                .forEach((state, count) ->
                        gauge(registry, "tasks", "Unfinished tasks and calls.", count, "state", state));
        Map.of("succeeded", counts.succeeded(), "failed", counts.failed(), "cancelled", counts.cancelled())
                .forEach((state, count) ->
                        counter(registry, "tasks.finished", "Tasks and calls that have ended.", count, "state", state));
        counter(registry, "tasks.retried", "Attempts after a task's first.", counts.retried());
    }

    /** Micrometer can only make a histogram of single times, and these have been counted already. */
    private static void times(
            PrometheusMeterRegistry registry, String name, String help, TimeHistogram times, double sumSeconds) {
        ClassicHistogramBuckets.Builder buckets = ClassicHistogramBuckets.builder();
        List<Long> bounds = TimeHistogram.BOUNDS_MICROS;
        for (int i = 0; i <= bounds.size(); i++) {
            buckets.bucket(i < bounds.size() ? bounds.get(i) / 1e6 : Double.POSITIVE_INFINITY, times.countIn(i));
        }
        HistogramSnapshot snapshot = HistogramSnapshot.builder()
                .name("troupe_task_" + name + "_seconds")
                .help(help)
                .dataPoint(HistogramSnapshot.HistogramDataPointSnapshot.builder()
                        .classicHistogramBuckets(buckets.build())
                        .sum(sumSeconds)
                        .build())
                .build();
        registry.getPrometheusRegistry().register((Collector) () -> snapshot);
    }

    private static void nodes(MeterRegistry registry, Status status, QueryResult.Load load) {
        for (String state : List.of("up", "draining", "unreachable", "unhealthy")) {
            gauge(
                    registry,
                    "nodes",
                    "The cluster's nodes.",
                    status.nodes().stream()
                            .filter(node -> node.state().equals(state))
                            .count(),
                    "state",
                    state);
        }
        status.nodes().stream()
                .flatMap(node -> node.total().keySet().stream())
                .distinct()
                .sorted(Comparator.comparing((String name) -> !Amounts.isBuiltIn(name))
                        .thenComparing(Comparator.naturalOrder()))
                .limit(MOST_RESOURCES)
                .forEach(name -> resource(registry, status, name));
        gauge(
                registry,
                "cpus.wanted",
                "The CPUs that waiting work asks for.",
                load.samples().getLast().wanted() / (double) Amounts.ONE);
        for (ClusterEvent.Kind kind : ClusterEvent.Kind.values()) {
            if (kind.isOfJob()) {
                continue;
            }
            counter(
                    registry,
                    "node.events",
                    "Launches, joins, drains, losses and stops of nodes.",
                    load.events().getOrDefault(kind, 0L),
                    "kind",
                    kind.word());
        }
    }

    private static void resource(MeterRegistry registry, Status status, String name) {
        double leased = 0;
        double lent = 0;
        double free = 0;
        for (Status.Node node : status.nodes()) {
            double available = Math.max(0, amount(node.available(), name));
            double unborrowed = Math.min(available, amount(node.lent(), name));
            leased += amount(node.total(), name) - available;
            lent += unborrowed;
            free += available - unborrowed;
        }
        Map.of("leased", leased, "lent", lent, "free", free)
                .forEach((state, amount) -> gauge(
                        registry,
                        "resources",
                        "Resources that are in use, lent by blocked work and not borrowed, or free.",
                        amount,
                        "resource",
                        name,
                        "state",
                        state));
    }

    private static double amount(Map<String, BigDecimal> amounts, String name) {
        return amounts.getOrDefault(name, BigDecimal.ZERO).doubleValue();
    }

    private static void entities(MeterRegistry registry, List<EntityListing.Item> kinds) {
        kinds.stream().limit(MOST_KINDS).forEach(kind -> {
            gauge(registry, "entities.stored", "Entities that have a state.", kind.entities(), "kind", kind.kind());
            gauge(registry, "entities.alive", "Entities that are in memory.", kind.inMemory(), "kind", kind.kind());
            counter(
                    registry,
                    "entities.calls",
                    "Calls that entities have answered.",
                    kind.calls(),
                    "kind",
                    kind.kind());
        });
    }

    private static void stores(MeterRegistry registry, QueryResult.Objects found) {
        List<StoreReport> stores =
                found.stores().stream().map(QueryResult.StoreRow::report).toList();
        gauge(
                registry,
                "store.capacity.bytes",
                "The shared memory that the stores may use.",
                stores.stream().mapToLong(StoreReport::capacityBytes).sum());
        gauge(
                registry,
                "store.memory.bytes",
                "Objects in shared memory.",
                stores.stream().mapToLong(StoreReport::memoryBytes).sum());
        gauge(
                registry,
                "store.spilled.bytes",
                "Objects on disk.",
                stores.stream().mapToLong(StoreReport::spilledBytes).sum());
    }

    private static void gauge(MeterRegistry registry, String name, String help, Number value, String... labels) {
        Gauge.builder("troupe." + name, () -> value)
                .description(help)
                .tags(labels)
                .register(registry);
    }

    private static void counter(MeterRegistry registry, String name, String help, long count, String... labels) {
        Counter.builder("troupe." + name)
                .description(help)
                .tags(labels)
                .register(registry)
                .increment((double) count);
    }
}
