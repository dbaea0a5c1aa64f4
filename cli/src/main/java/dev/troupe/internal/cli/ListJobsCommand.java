package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.driver.HeadLine;
import dev.troupe.internal.driver.Inspector;
import dev.troupe.internal.wire.Errand;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Query;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Lists jobs. The record here has the fields of its JSON. */
@Command(
        name = "jobs",
        description =
                "Lists jobs. A submitted one is running, succeeded, failed or stopped; any other is running or ended.")
final class ListJobsCommand implements Callable<Integer> {
    @Mixin
    private ListingOptions options = new ListingOptions();

    @Mixin
    private RowFilter filter = new RowFilter();

    /** All but the id and the state are null for a job that was not submitted. */
    record Item(
            String id,
            String state,
            @Nullable String name,
            @Nullable Integer exitCode,
            @Nullable String head,
            @Nullable String started,
            @Nullable String ended) {}

    @Override
    public Integer call() throws InterruptedException {
        filter.check("running", "succeeded", "failed", "stopped", "ended");
        String cluster = options.cluster();
        List<Item> submitted = new ArrayList<>();
        for (Map.Entry<String, NodeStatus> head : Heads.of(cluster).entrySet()) {
            String name = head.getValue().spec().name();
            try (HeadLine line = HeadLine.open(head.getKey())) {
                ((Errand.Jobs) line.ask(new Errand.Describe(null)))
                        .jobs()
                        .forEach(status -> submitted.add(itemOf(status, name)));
            } catch (IOException e) {
                ListingOptions.warnOfSilence(List.of("head " + name));
            }
        }
        Map<String, Item> all = new LinkedHashMap<>();
        submitted.stream()
                .sorted(Comparator.comparing(item -> Instant.parse(requireNonNull(item.started))))
                .forEach(item -> all.put(item.id, item));
        ((Finding.Jobs) Inspector.inspect(cluster, new Query.Jobs()))
                .isRunning()
                .forEach((id, runs) -> all.putIfAbsent(
                        id.toString(),
                        new Item(id.toString(), runs ? "running" : "ended", null, null, null, null, null)));
        List<Item> items = all.values().stream()
                .filter(item -> filter.allows(item.id, item.state))
                .toList();
        options.print(Map.of("jobs", items), () -> {
            Table table = new Table("ID", "STATE", "NAME", "CODE", "HEAD", "STARTED");
            items.forEach(
                    item -> table.add(Stream.of(item.id, item.state, item.name, item.exitCode, item.head, item.started)
                            .map(cell -> Objects.toString(cell, ""))
                            .toArray()));
            return items.isEmpty() ? "No jobs.\n" : table.toString();
        });
        return 0;
    }

    private static Item itemOf(Errand.Status status, String head) {
        boolean runs = status.state() == Errand.State.RUNNING;
        return new Item(
                status.id().toString(),
                JobCommand.wordFor(status.state()),
                status.name(),
                runs ? null : status.code(),
                head,
                Instant.ofEpochMilli(status.startedMs()).toString(),
                runs ? null : Instant.ofEpochMilli(status.endedMs()).toString());
    }
}
