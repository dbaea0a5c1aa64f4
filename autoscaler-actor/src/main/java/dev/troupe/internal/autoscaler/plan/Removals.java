package dev.troupe.internal.autoscaler.plan;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.autoscaler.plan.Plan.Purpose;
import dev.troupe.internal.autoscaler.plan.Plan.Removal;
import dev.troupe.internal.autoscaler.plan.Plan.Stay;
import dev.troupe.internal.autoscaler.plan.Plan.Termination;
import dev.troupe.internal.autoscaler.plan.Snapshot.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Picks the nodes that go: first those over a cap, whose room is then not counted on, and at the end the idle. */
final class Removals {
    private static final Comparator<Node> MOST_DISPENSABLE_FIRST = Comparator.<Node, Boolean>comparing(
                    node -> !node.pending())
            .thenComparing(Node::idle, Comparator.nullsLast(Comparator.<Duration>reverseOrder()))
            .thenComparingDouble(Removals::shareInUse);

    private final Catalog catalog;
    private final Snapshot snapshot;
    private final List<Node> ordered;
    private final int[] staying;
    private final Map<String, Removal> going = new LinkedHashMap<>();

    Removals(Catalog catalog, Snapshot snapshot) {
        this.catalog = catalog;
        this.snapshot = snapshot;
        ordered = snapshot.nodes().stream().sorted(MOST_DISPENSABLE_FIRST).toList();
        staying = new int[catalog.types.size()];
    }

    private static double shareInUse(Node node) {
        double sum = 0;
        for (Map.Entry<String, Long> total : node.total().units().entrySet()) {
            sum += 1 - node.available().get(total.getKey()) / (double) total.getValue();
        }
        return sum / Math.max(node.total().units().size(), 1);
    }

    /** Removes what is over a cap, and returns the other nodes in the snapshot's order. */
    List<Node> enforceCaps() {
        List<Node> workers = new ArrayList<>();
        for (Node node : ordered) {
            if (node.isWorker() && typeOf(node) < 0) {
                going.put(node.id(), new Removal.UnknownType(requireNonNull(node.type())));
            } else if (node.isWorker()) {
                workers.add(node);
                staying[typeOf(node)]++;
            }
        }
        for (Node node : workers) {
            Snapshot.NodeType type = catalog.types.get(typeOf(node));
            if (staying[typeOf(node)] > type.max()) {
                remove(node, new Removal.OverTypeCap(type.name(), type.max()));
            }
        }
        workers.stream()
                .filter(this::stays)
                .limit(Math.max(0, Arrays.stream(staying).sum() - catalog.maxWorkers))
                .toList()
                .forEach(node -> remove(node, new Removal.OverClusterCap(catalog.maxWorkers)));
        return snapshot.nodes().stream().filter(this::stays).toList();
    }

    /** Returns the idle workers. What must merely fit somewhere is counted against the other nodes first. */
    Set<String> idleWorkers() {
        return ordered.stream()
                .filter(node -> node.isWorker() && node.idle() != null)
                .map(Node::id)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** Removes the nodes whose idle time is up and that nothing needs, and says why the other idle ones stay. */
    Map<String, Stay> expireIdle(Map<String, Purpose> needed) {
        Map<String, Stay> kept = new LinkedHashMap<>();
        Duration timeout = snapshot.limits().idleTimeout();
        for (Node node : ordered) {
            Duration idle = node.idle();
            if (idle == null || node.pending() || !stays(node)) {
                continue;
            }
            Purpose purpose = needed.get(node.id());
            if (!node.isWorker()) {
                kept.put(node.id(), node.head() ? new Stay.Head() : new Stay.StartedByHand());
            } else if (purpose != null) {
                kept.put(node.id(), new Stay.Needed(purpose));
            } else if (staying[typeOf(node)] <= catalog.types.get(typeOf(node)).min()) {
                kept.put(node.id(), new Stay.Needed(Purpose.MINIMUM));
            } else if (timeout == null) {
                kept.put(node.id(), new Stay.NoTimeout());
            } else if (idle.compareTo(timeout) <= 0) {
                kept.put(node.id(), new Stay.NotYet(timeout.minus(idle)));
            } else {
                remove(node, new Removal.Idle(timeout));
            }
        }
        return kept;
    }

    List<Termination> terminations() {
        return snapshot.nodes().stream()
                .filter(node -> !stays(node))
                .map(node -> new Termination(node.id(), requireNonNull(going.get(node.id()))))
                .toList();
    }

    private int typeOf(Node node) {
        return catalog.numberOf(node.type());
    }

    private boolean stays(Node node) {
        return !going.containsKey(node.id());
    }

    private void remove(Node node, Removal reason) {
        going.put(node.id(), reason);
        staying[typeOf(node)]--;
    }
}
