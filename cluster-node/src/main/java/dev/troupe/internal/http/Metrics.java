package dev.troupe.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.StoreReport;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.ref.Reference;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** Answers Prometheus. Nothing is measured for it: each scrape reads the ledger's state into a registry of its own. */
record Metrics(String cluster, boolean head, LongSupplier dropped) {
    /** Resources are the only label whose values users choose. */
    private static final int MOST_RESOURCES = 32;

    HttpResponse scrape() {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        // A function's timer holds its object weakly, so this is in use until the scrape is done.
        QueryResult.Load load = null;
        try {
            String help = "Messages that this node had no way or no room for. They are sent again.";
            counter(registry, "messages.dropped", help, dropped.getAsLong());
            new JvmMemoryMetrics().bindTo(registry);
            new JvmThreadMetrics().bindTo(registry);
            new FileDescriptorMetrics().bindTo(registry);
            if (head) {
                load = (QueryResult.Load) QueryClient.inspect(cluster, new Query.Load());
                tasks(registry, load.tasks());
                nodes(registry, Status.of(cluster), load);
                stores(registry, (QueryResult.Objects) QueryClient.inspect(cluster, new Query.Stores()));
            }
            String text = registry.scrape();
            return HttpResponse.create()
                    .withEntity(ContentTypes.parse("text/plain; version=0.0.4; charset=UTF-8"), text.getBytes(UTF_8));
        } finally {
            Reference.reachabilityFence(load);
            registry.close();
        }
    }

    private static void tasks(MeterRegistry registry, JobHistory.Counts counts) {
        Map.of("pending", counts.pending(), "running", counts.running(), "blocked", counts.blocked())
                .forEach((state, count) ->
                        gauge(registry, "tasks", "Unfinished tasks and calls.", count, "state", state));
        Map.of("succeeded", counts.succeeded(), "failed", counts.failed())
                .forEach((state, count) ->
                        counter(registry, "tasks.finished", "Tasks and calls that have ended.", count, "state", state));
        counter(registry, "tasks.retried", "Attempts after a task's first.", counts.retried());
        FunctionTimer.builder(
                        "troupe.task.queue",
                        counts,
                        JobHistory.Counts::runs,
                        JobHistory.Counts::queuedMs,
                        TimeUnit.MILLISECONDS)
                .description("The time from having all arguments to starting.")
                .register(registry);
        FunctionTimer.builder(
                        "troupe.task.run",
                        counts,
                        JobHistory.Counts::runs,
                        JobHistory.Counts::runMicros,
                        TimeUnit.MICROSECONDS)
                .description("The time that attempts ran in their workers.")
                .register(registry);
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
