package dev.troupe.internal.cli;

import dev.troupe.internal.driver.Inspector;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.Query;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Lists what was decided about nodes, and why. The record here has the fields of its JSON. */
@Command(
        name = "events",
        description = "Lists launches, joins, drains and losses of nodes with their reasons, oldest first.")
final class ListEventsCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    record Item(String time, String kind, String subject, String reason) {}

    @Override
    public void run() {
        List<Item> items = ((Finding.Events) Inspector.inspect(options.cluster(), new Query.Events()))
                .events().stream()
                        .map(event -> new Item(
                                Instant.ofEpochMilli(event.timeMs()).toString(),
                                event.kind().name().toLowerCase(Locale.ROOT).replace('_', '-'),
                                event.subject(),
                                event.reason()))
                        .toList();
        options.print(Map.of("events", items), () -> {
            DateTimeFormatter local =
                    DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS").withZone(ZoneId.systemDefault());
            Table table = new Table("TIME", "EVENT", "SUBJECT", "REASON");
            items.forEach(
                    item -> table.add(local.format(Instant.parse(item.time)), item.kind, item.subject, item.reason));
            return table.toString();
        });
    }
}
