package dev.troupe.internal.cli;

import dev.troupe.Strategy;
import dev.troupe.internal.driver.Inspector;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.Query;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Lists open placement groups. The records here have the fields of its JSON. */
@Command(name = "groups", description = "Lists placement groups: pending, ready or repairing.")
final class ListGroupsCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    @Mixin
    private RowFilter filter = new RowFilter();

    record Item(
            String id,
            @Nullable String name,
            @Nullable String job,
            Strategy strategy,
            String state,
            List<Part> bundles) {}

    record Part(Map<String, BigDecimal> resources, @Nullable String node) {}

    @Override
    public void run() {
        filter.check("pending", "ready", "repairing");
        List<Item> items = ((Finding.Groups) Inspector.inspect(options.cluster(), new Query.Groups()))
                .groups().stream()
                        .map(ListGroupsCommand::item)
                        .filter(item -> filter.allows(item.job, item.state))
                        .toList();
        options.print(Map.of("groups", items), () -> {
            Table table = new Table("ID", "NAME", "JOB", "STRATEGY", "STATE", "BUNDLES", "NODES");
            items.forEach(item -> table.add(
                    item.id,
                    Objects.toString(item.name, ""),
                    Objects.toString(item.job, "detached"),
                    item.strategy,
                    item.state,
                    item.bundles.size(),
                    item.bundles.stream()
                            .map(Part::node)
                            .filter(Objects::nonNull)
                            .distinct()
                            .collect(Collectors.joining(", "))));
            return items.isEmpty() ? "No groups.\n" : table.toString();
        });
    }

    private static Item item(Finding.GroupRow row) {
        GroupSpec spec = row.spec();
        List<Part> bundles = IntStream.range(0, spec.bundles().size())
                .mapToObj(i -> new Part(
                        StatusCommand.amounts(
                                spec.bundles().get(i), spec.bundles().get(i)),
                        row.nodes().get(i).isEmpty() ? null : row.nodes().get(i)))
                .toList();
        return new Item(
                spec.address().id().toString(),
                spec.address().name(),
                spec.owner() == null ? null : spec.owner().toString(),
                spec.strategy(),
                row.state(),
                bundles);
    }
}
