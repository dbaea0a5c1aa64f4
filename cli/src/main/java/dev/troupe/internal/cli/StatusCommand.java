package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.driver.Inspector;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Shows a cluster's nodes and the work that waits. The records here are the fields of its JSON, which users rely on. */
@Command(
        name = "status",
        description = "Shows a cluster's nodes, what keeps each busy, and the work that waits for resources.")
final class StatusCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    record Status(List<Node> nodes, List<Pending> pending) {}

    record Node(
            String id,
            String name,
            String address,
            long pid,
            boolean head,
            String state,
            Map<String, BigDecimal> total,
            Map<String, BigDecimal> available,
            Map<String, String> labels,
            List<Obligation> obligations) {}

    record Obligation(String kind, String job) {}

    record Pending(String job, String kind, int count, Map<String, BigDecimal> resources, String reason) {}

    @Override
    public void run() {
        Finding.Status found = Inspector.status(options.cluster());
        Status status = new Status(
                found.nodes().stream().map(StatusCommand::node).toList(),
                found.pending().stream().map(StatusCommand::pending).toList());
        options.print(status, () -> text(status));
    }

    private static Node node(NodeStatus node) {
        NodeSpec spec = node.spec();
        List<Obligation> obligations = node.obligations().stream()
                .map(each -> new Obligation(each.kind().word(), Objects.toString(each.job(), "")))
                .toList();
        return new Node(
                spec.id().toString(),
                spec.name(),
                spec.address(),
                spec.pid(),
                spec.head(),
                !node.reachable() ? "unreachable" : node.draining() ? "draining" : "up",
                amounts(spec.total(), spec.total()),
                amounts(node.available(), spec.total()),
                spec.labels(),
                obligations);
    }

    private static Pending pending(Finding.Pending pending) {
        return new Pending(
                pending.job() == null ? "" : pending.job().toString(),
                pending.kind(),
                pending.count(),
                amounts(pending.resources(), pending.resources()),
                pending.reason().predicate());
    }

    /** Names CPUs and all that is in the total, so that what is used up shows as zero. */
    static Map<String, BigDecimal> amounts(Amounts amounts, Amounts total) {
        Map<String, BigDecimal> named = new TreeMap<>();
        Stream.concat(Stream.of(Amounts.CPU), total.units().keySet().stream())
                .forEach(name -> named.put(name, new BigDecimal(Amounts.show(amounts.get(name)))));
        return named;
    }

    private static String text(Status status) {
        Table nodes = new Table("NAME", "ADDRESS", "ROLE", "STATE", "PID", "AVAILABLE", "OBLIGATIONS");
        for (Node node : status.nodes) {
            Map<String, Long> kinds = node.obligations.stream()
                    .collect(Collectors.groupingBy(Obligation::kind, TreeMap::new, Collectors.counting()));
            nodes.add(
                    node.name,
                    node.address,
                    node.head ? "head" : "node",
                    node.state,
                    node.pid,
                    join(
                            node.total,
                            (name, total) -> shown(name, requireNonNull(node.available.get(name))) + "/"
                                    + shown(name, total) + " " + name),
                    join(kinds, (kind, count) -> count + " " + kind));
        }
        Table pending = new Table("JOB", "WAITING", "EACH WANTS", "REASON");
        status.pending.forEach(each -> pending.add(
                each.job,
                each.count + " " + each.kind + (each.count == 1 ? "" : "s"),
                join(each.resources, (name, amount) -> shown(name, amount) + " " + name),
                each.reason));
        return nodes + (status.pending.isEmpty() ? "" : "\n" + pending);
    }

    private static String shown(String resource, BigDecimal amount) {
        return resource.equals(Amounts.MEMORY) ? Table.size(amount.longValue()) : amount.toString();
    }

    private static <V> String join(Map<String, V> map, BiFunction<String, V, String> show) {
        return map.entrySet().stream()
                .map(each -> show.apply(each.getKey(), each.getValue()))
                .collect(Collectors.joining(", "));
    }
}
