package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Shape;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The cluster's nodes, from cluster events and from the nodes' reports. */
final class Members {
    final Map<NodeId, NodeBook> reported = new LinkedHashMap<>();

    /** Up, but not yet heard from. */
    final Set<NodeId> awaited = new LinkedHashSet<>();

    final Set<NodeId> unreachable = new LinkedHashSet<>();

    boolean contains(NodeId node) {
        return reported.containsKey(node) || awaited.contains(node);
    }

    /** Returns whether the picture is whole, so that something missing from it can be taken not to exist. */
    boolean allHaveReported() {
        return awaited.isEmpty() && !reported.isEmpty();
    }

    /** Picks a node that has the want's large arguments, or else the one with most CPUs left and fewest leases. */
    @Nullable
    NodeBook choose(Want want) {
        NodeBook best = null;
        for (NodeId id : want.near) {
            NodeBook node = reported.get(id);
            best = node == null ? best : better(best, node, want);
        }
        if (best == null) {
            for (NodeBook node : reported.values()) {
                best = better(best, node, want);
            }
        }
        return best;
    }

    private @Nullable NodeBook better(@Nullable NodeBook best, NodeBook node, Want want) {
        if (unreachable.contains(node.spec.id()) || !node.canHold(want.shape, want.depth)) {
            return best;
        }
        if (best == null) {
            return node;
        }
        long moreCpus = node.tally.cpus() - best.tally.cpus();
        return moreCpus > 0 || (moreCpus == 0 && node.leases.size() < best.leases.size()) ? node : best;
    }

    /** Says why no node could ever hold a shape, or returns null if one could. */
    @Nullable
    String whyUnfit(Shape shape) {
        if (reported.values().stream().anyMatch(node -> node.couldHold(shape))) {
            return null;
        }
        for (Map.Entry<String, Long> each : shape.resources().units().entrySet()) {
            long largest = reported.values().stream()
                    .mapToLong(node -> node.spec.total().get(each.getKey()))
                    .max()
                    .orElse(0);
            if (largest < each.getValue()) {
                String has = largest == 0 ? "no node has any" : "the largest node has " + Amounts.show(largest);
                return "it wants " + Amounts.show(each.getValue()) + " " + each.getKey() + ", but " + has;
            }
        }
        return shape.resources().units().isEmpty()
                ? "no node has CPUs"
                : "it wants " + shape.resources() + ", but no one node has all of that";
    }
}
