package dev.troupe.internal.cli;

import dev.troupe.internal.driver.Inspector;
import dev.troupe.internal.wire.Event;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.Query;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Lists what was decided about nodes, and why. The record here has the fields of its JSON. */
@Command(
        name = "events",
        description = "Lists launches, joins, drains and losses of nodes with their reasons, oldest first.")
final class ListEventsCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    @Mixin
    private RowFilter filter = new RowFilter();

    record Item(String time, String kind, String subject, String reason) {}

    @Override
    public void run() {
        filter.check(
                Stream.of(Event.Kind.values()).map(ListEventsCommand::wordFor).toArray(String[]::new));
        List<Item> items = ((Finding.Events) Inspector.inspect(options.cluster(), new Query.Events()))
                .events().stream()
                        .map(event -> new Item(
                                Instant.ofEpochMilli(event.timeMs()).toString(),
                                wordFor(event.kind()),
                                event.subject(),
                                event.reason()))
                        .filter(item -> filter.allows(null, item.kind))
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

    private static String wordFor(Event.Kind kind) {
        return kind.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
