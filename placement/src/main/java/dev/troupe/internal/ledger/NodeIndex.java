package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Amounts;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;

/** For each resource, the nodes in order of how much they have left, so that finding room does not visit them all. */
final class NodeIndex {
    private record Key(long left, int occupants, LedgerNode node) {}

    private static final Comparator<Key> ROOMIEST_FIRST = Comparator.<Key>comparingLong(key -> -key.left)
            .thenComparingInt(Key::occupants)
            .thenComparingLong(key -> key.node.spec.id().value());

    private final Map<String, TreeSet<Key>> byResource = new HashMap<>();
    private final Map<LedgerNode, Map<String, Key>> keys = new HashMap<>();

    /** Files a node anew after a change. */
    void update(LedgerNode node) {
        remove(node);
        Map<String, Key> filed = new HashMap<>();
        Stream.concat(Stream.of(Amounts.CPU), node.spec.total().units().keySet().stream())
                .forEach(resource -> {
                    Key key = new Key(node.scope.free.get(resource), node.scope.occupants.size(), node);
                    filed.put(resource, key);
                    byResource
                            .computeIfAbsent(resource, _ -> new TreeSet<>(ROOMIEST_FIRST))
                            .add(key);
                });
        keys.put(node, filed);
    }

    void remove(LedgerNode node) {
        Map<String, Key> filed = keys.remove(node);
        if (filed != null) {
            filed.forEach((resource, key) -> {
                TreeSet<Key> nodes = requireNonNull(byResource.get(resource));
                nodes.remove(key);
                if (nodes.isEmpty()) {
                    byResource.remove(resource);
                }
            });
        }
    }

    /** Returns, lazily and the roomiest first, the nodes that have enough of the rarest resource that is wanted. */
    Iterable<LedgerNode> withRoomFor(Amounts wanted) {
        String rarest = Amounts.CPU;
        int fewest = Integer.MAX_VALUE;
        for (Map.Entry<String, Long> each : wanted.units().entrySet()) {
            TreeSet<Key> nodes = byResource.get(each.getKey());
            if (nodes == null || nodes.first().left < each.getValue()) {
                return List.of();
            }
            if (nodes.size() < fewest) {
                fewest = nodes.size();
                rarest = each.getKey();
            }
        }
        TreeSet<Key> nodes = byResource.get(rarest);
        long least = wanted.get(rarest);
        if (nodes == null) {
            return List.of();
        }
        return () -> nodes.stream()
                .takeWhile(key -> least == 0 || key.left >= least)
                .map(Key::node)
                .iterator();
    }

    /** Returns the most CPUs that any one node has left. */
    long mostFreeCpus() {
        TreeSet<Key> nodes = byResource.get(Amounts.CPU);
        return nodes == null ? 0 : Math.max(0, nodes.first().left);
    }
}
