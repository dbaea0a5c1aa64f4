package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.listing.EntityListing;
import dev.troupe.internal.listing.ExperimentListing;
import dev.troupe.internal.listing.GroupListing;
import dev.troupe.internal.listing.JobListing;
import dev.troupe.internal.listing.Listing;
import dev.troupe.internal.listing.ListingKind;
import dev.troupe.internal.listing.LoadHistory;
import dev.troupe.internal.listing.ObjectListing;
import dev.troupe.internal.listing.Row;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.listing.WorkListing;
import dev.troupe.internal.store.core.SizeText;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Payload;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class ListingTables {
    private static final DateTimeFormatter LOCAL =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS").withZone(ZoneId.systemDefault());

    private ListingTables() {}

    static String of(Status status) {
        TextTable pending = new TextTable("JOB", "WAITING", "EACH WANTS", "REASON");
        status.pending()
                .forEach(each -> pending.add(
                        each.job(),
                        each.count() + " " + each.kind() + (each.count() == 1 ? "" : "s"),
                        join(each.resources(), (name, amount) -> shown(name, amount) + " " + name),
                        each.reason()));
        return table(ListingKind.NODES, status.nodes())
                + (status.pending().isEmpty() ? "" : "\n" + pending)
                + status.problems().stream()
                        .map(problem -> "\nProblem: " + problem + "\n")
                        .collect(Collectors.joining());
    }

    static String of(ListingKind kind, Listing listing) {
        String rows = listing.rows().isEmpty()
                ? "No " + kind.word() + ".\n"
                : table(kind, listing.rows()).toString();
        TextTable stores = new TextTable("STORE", "IN MEMORY", "CAPACITY", "SPILLED");
        listing.stores()
                .forEach(store -> stores.add(
                        store.node(),
                        SizeText.of(store.memory()),
                        SizeText.of(store.capacity()),
                        SizeText.of(store.spilled())));
        String notes = listing.rows().stream()
                .flatMap(row -> row instanceof JobListing.Item job
                                && job.note() != null
                                && !job.state().equals("stopped")
                        ? Stream.of("Job " + job.id() + ": " + job.note().replaceAll("\\p{Cc}+", " ") + "\n")
                        : Stream.empty())
                .collect(Collectors.joining());
        return kind == ListingKind.OBJECTS ? rows + "\n" + stores : notes.isEmpty() ? rows : rows + "\n" + notes;
    }

    private static TextTable table(ListingKind kind, List<? extends Row> rows) {
        TextTable table = switch (kind) {
            case NODES -> new TextTable("NAME", "ADDRESS", "ROLE", "STATE", "PID", "AVAILABLE", "OBLIGATIONS");
            case JOBS ->
                new TextTable(
                        "ID",
                        "STATE",
                        "NAME",
                        "OWNER",
                        "TASKS DONE",
                        "FAILED",
                        "CODE",
                        "ATTEMPTS",
                        "STORED",
                        "HEAD",
                        "STARTED");
            case TASKS -> new TextTable("ID", "NAME", "STATE", "NODE", "OUTCOME");
            case ACTORS -> new TextTable("ID", "NAME", "STATE", "NODE");
            case ENTITIES ->
                new TextTable("KIND", "STATE", "VERSION", "STORED", "IN MEMORY", "CALLS", "NODES", "TROUBLE");
            case OBJECTS -> new TextTable("ID", "SIZE", "PLACE", "HELD BY");
            case GROUPS -> new TextTable("ID", "NAME", "JOB", "STRATEGY", "STATE", "BUNDLES", "NODES");
            case EXPERIMENTS -> new TextTable("NAME", "JOB", "STATE", "TRIALS", "METRIC", "BEST");
            case TRIALS -> new TextTable("EXPERIMENT", "ID", "STATE", "ITERATIONS", "VALUE", "PARAMETERS");
            case EVENTS -> new TextTable("TIME", "EVENT", "SUBJECT", "REASON");
        };
        rows.forEach(row -> add(table, row));
        return table;
    }

    private static void add(TextTable table, Row row) {
        switch (row) {
            case Status.Node node ->
                table.add(
                        node.name(),
                        node.address(),
                        node.head() ? "head" : "node",
                        node.state(),
                        node.pid(),
                        join(
                                node.total(),
                                (name, total) -> shown(
                                                name,
                                                requireNonNull(node.available().get(name))) + "/" + shown(name, total)
                                        + " " + name),
                        counts(node.obligations().stream()
                                .collect(Collectors.groupingBy(
                                        Status.Obligation::kind, TreeMap::new, Collectors.counting()))));
            case JobListing.Item job ->
                table.add(
                        job.id(),
                        job.state(),
                        job.name(),
                        job.owner(),
                        job.tasks() == null
                                ? null
                                : job.tasks().succeeded() + "/" + job.tasks().submitted(),
                        job.tasks() == null ? null : job.tasks().failed(),
                        job.exitCode(),
                        job.attempts(),
                        job.storedBytes() == null ? null : SizeText.of(job.storedBytes()),
                        job.head(),
                        local(job.started()));
            case WorkListing.Item work ->
                table.add(
                        work.id(),
                        work.name(),
                        work.state(),
                        work.node(),
                        work.seconds() == null ? work.error() : String.format(Locale.ROOT, "%.3f s", work.seconds()));
            case EntityListing.Item kind ->
                table.add(
                        kind.kind(),
                        kind.state(),
                        kind.version(),
                        kind.entities(),
                        kind.inMemory(),
                        kind.calls(),
                        String.join(", ", kind.nodes()),
                        kind.trouble());
            case ObjectListing.Item value ->
                table.add(value.id(), SizeText.of(value.size()), places(value), String.join(", ", value.holders()));
            case GroupListing.Item group ->
                table.add(
                        group.id(),
                        group.name(),
                        Objects.toString(group.job(), "detached"),
                        group.strategy(),
                        group.state(),
                        group.bundles().size(),
                        String.join(", ", group.onNodes()));
            case ExperimentListing.Item search ->
                table.add(
                        search.name(),
                        search.job(),
                        search.state(),
                        counts(search.trials()),
                        (search.maximize() ? "max " : "min ") + search.metric(),
                        search.best() == null ? null : rounded(search.best()));
            case ExperimentListing.Trial trial ->
                table.add(
                        trial.name(),
                        trial.id(),
                        trial.state(),
                        trial.iterations(),
                        rounded(trial),
                        join(trial.params(), (name, value) -> name + "=" + value));
            case LoadHistory.Item event ->
                table.add(local(event.time()), event.kind(), event.subject(), event.reason());
            default -> throw new IllegalArgumentException("no table for " + row);
        }
    }

    private static String places(ObjectListing.Item value) {
        String places = value.copies().stream()
                .map(copy -> copy.node() + " (" + (copy.primary() ? "" : "cached, ") + copy.where() + ")")
                .collect(Collectors.joining(", "));
        return value.size() <= Payload.INLINE_BYTES && places.isEmpty() ? "driver" : places;
    }

    private static String local(@Nullable String time) {
        return time == null ? "" : LOCAL.format(Instant.parse(time));
    }

    /** Gives five digits, or as many as keep a small value from looking like a whole number that it is not. */
    private static String rounded(ExperimentListing.Trial trial) {
        Double value = trial.values().getFirst();
        if (value == null) {
            return "";
        }
        String text = String.format(Locale.ROOT, "%.5g", value);
        return Math.abs(value) < 1e4 && value % 1 != 0 && Double.parseDouble(text) % 1 == 0 ? value.toString() : text;
    }

    private static String shown(String resource, BigDecimal amount) {
        return resource.equals(Amounts.MEMORY) ? SizeText.of(amount.longValue()) : amount.toString();
    }

    private static String counts(Map<String, ? extends Number> counts) {
        return join(counts, (word, count) -> count + " " + word);
    }

    private static <V> String join(Map<String, V> map, BiFunction<String, V, String> show) {
        return map.entrySet().stream()
                .map(each -> show.apply(each.getKey(), each.getValue()))
                .collect(Collectors.joining(", "));
    }
}
