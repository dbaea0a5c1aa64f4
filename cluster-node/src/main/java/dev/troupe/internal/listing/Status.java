package dev.troupe.internal.listing;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.QueryResult;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public record Status(List<Node> nodes, List<Pending> pending, List<String> problems) {
    /** What is lent counts as available until it is borrowed. Only the listing of nodes measures their use. */
    public record Node(
            String id,
            String name,
            String address,
            long pid,
            boolean head,
            String state,
            Map<String, BigDecimal> total,
            Map<String, BigDecimal> available,
            Map<String, BigDecimal> lent,
            Map<String, String> labels,
            List<Obligation> obligations,
            NodeListing.@Nullable Use use)
            implements Row.OfOneState {
        @Override
        public List<String> onNodes() {
            return List.of(name, id, address);
        }
    }

    public record Obligation(String kind, String job) {}

    public record Pending(String job, String kind, int count, Map<String, BigDecimal> resources, String reason) {}

    public static Status of(String cluster) {
        return of(cluster, Map.of());
    }

    static Status of(String cluster, Map<NodeId, NodeListing.Use> uses) {
        QueryResult.Status found = QueryClient.status(cluster);
        return new Status(
                found.nodes().stream()
                        .map(node -> node(
                                node,
                                found.journalTrouble() != null,
                                uses.get(node.spec().id())))
                        .toList(),
                found.pending().stream().map(Status::pending).toList(),
                Stream.ofNullable(found.journalTrouble()).toList());
    }

    private static Node node(NodeStatus node, boolean journalFails, NodeListing.@Nullable Use use) {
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
                !node.reachable()
                        ? "unreachable"
                        : journalFails && spec.head() ? "unhealthy" : node.draining() ? "draining" : "up",
                amounts(spec.total(), spec.total()),
                amounts(node.available(), spec.total()),
                Map.of(Amounts.CPU, number(node.lentCpus())),
                spec.labels(),
                obligations,
                use);
    }

    private static Pending pending(QueryResult.Pending pending) {
        return new Pending(
                Objects.toString(pending.job(), ""),
                pending.kind(),
                pending.count(),
                amounts(pending.resources(), pending.resources()),
                pending.reason().predicate());
    }

    /** Names CPUs and all that is in the total, so that what is used up shows as zero. */
    static Map<String, BigDecimal> amounts(Amounts amounts, Amounts total) {
        Map<String, BigDecimal> named = new TreeMap<>();
        Stream.concat(Stream.of(Amounts.CPU), total.units().keySet().stream())
                .forEach(name -> named.put(name, number(amounts.get(name))));
        return named;
    }

    static BigDecimal number(long units) {
        return new BigDecimal(Amounts.show(units));
    }
}
