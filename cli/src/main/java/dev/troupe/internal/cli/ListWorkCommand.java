package dev.troupe.internal.cli;

import dev.troupe.internal.driver.Inspector;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.Query;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Lists the tasks or the actors that have not ended. The record here has the fields of its JSON. */
abstract class ListWorkCommand implements Runnable {
    @Command(
            name = "tasks",
            description = "Lists unfinished tasks and calls: waiting (for arguments), queued, running or blocked.")
    static final class Tasks extends ListWorkCommand {}

    @Command(name = "actors", description = "Lists actors: waiting (for arguments), queued, starting or alive.")
    static final class Actors extends ListWorkCommand {}

    @Mixin
    private ListingOptions options = new ListingOptions();

    @Mixin
    private RowFilter filter = new RowFilter();

    record Item(
            String id,
            String job,
            String name,
            String state,
            @Nullable String node) {}

    @Override
    public void run() {
        boolean actors = this instanceof Actors;
        filter.check("waiting", "queued", actors ? "starting" : "running", actors ? "alive" : "blocked");
        Finding.Works found = (Finding.Works) Inspector.inspect(options.cluster(), new Query.Works());
        ListingOptions.warnOfSilence(found.silent());
        List<Item> items = found.works().stream()
                .filter(row -> row.actor() == actors)
                .map(row -> new Item(row.id().toString(), row.job().toString(), row.name(), row.state(), row.node()))
                .filter(item -> filter.allows(item.job, item.state))
                .toList();
        options.print(Map.of(actors ? "actors" : "tasks", items), () -> {
            Table table = new Table("ID", "NAME", "STATE", "NODE");
            items.forEach(item -> table.add(item.id, item.name, item.state, Objects.toString(item.node, "")));
            return items.isEmpty() ? "No " + (actors ? "actors" : "tasks") + ".\n" : table.toString();
        });
    }
}
