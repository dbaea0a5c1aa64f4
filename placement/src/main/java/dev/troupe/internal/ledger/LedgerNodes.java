package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** The cluster's nodes, from cluster events and from the nodes' reports. */
final class LedgerNodes {
    final NavigableMap<NodeId, LedgerNode> reported = new TreeMap<>(Comparator.comparingLong(NodeId::value));

    /** Up, but not yet heard from. */
    final Set<NodeId> awaited = new LinkedHashSet<>();

    final Set<NodeId> unreachable = new LinkedHashSet<>();
    final NodeIndex index = new NodeIndex();

    /** Counts changes of membership, after which what was found to fit no node must be judged again. */
    long version;

    private final Map<String, Double> totals = new HashMap<>();
    private final Map<String, List<LedgerNode>> byName = new HashMap<>();

    boolean contains(NodeId node) {
        return reported.containsKey(node) || awaited.contains(node);
    }

    /** Returns whether every member has reported, so that something that none has reported can be taken not to exist. */
    boolean allHaveReported() {
        return awaited.isEmpty() && !reported.isEmpty();
    }

    void add(LedgerNode node) {
        reported.put(node.spec.id(), node);
        node.reachable = !unreachable.contains(node.spec.id());
        byName.computeIfAbsent(node.spec.name(), _ -> new ArrayList<>()).add(node);
        index.update(node);
        count(node, 1);
    }

    void remove(LedgerNode node) {
        reported.remove(node.spec.id());
        byName.computeIfPresent(node.spec.name(), (_, nodes) -> nodes.remove(node) && nodes.isEmpty() ? null : nodes);
        index.remove(node);
        count(node, -1);
    }

    private void count(LedgerNode node, int sign) {
        version++;
        LedgerJob.add(totals, node.spec.total(), sign);
    }

    /** Returns, lazily, the open nodes that could hold the amounts if they were empty. */
    Iterable<LedgerNode> couldHold(Amounts amounts) {
        return () -> reported.values().stream()
                .filter(node -> node.isOpen() && node.scope.empty.fits(amounts))
                .iterator();
    }

    List<LedgerNode> named(String name) {
        return byName.getOrDefault(name, List.of());
    }

    /** Returns the largest fraction of any of the cluster's resources that the given use comes to. */
    double shareOf(Map<String, Double> used) {
        double share = 0;
        for (Map.Entry<String, Double> each : used.entrySet()) {
            share = Math.max(share, each.getValue() / Math.max(1, totals.getOrDefault(each.getKey(), 0.0)));
        }
        return share;
    }
}
