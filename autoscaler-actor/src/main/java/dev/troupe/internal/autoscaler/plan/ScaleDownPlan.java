package dev.troupe.internal.autoscaler.plan;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.autoscaler.plan.Plan.Purpose;
import dev.troupe.internal.autoscaler.plan.Plan.Removal;
import dev.troupe.internal.autoscaler.plan.Plan.Stay;
import dev.troupe.internal.autoscaler.plan.Plan.Termination;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Picks the nodes that go: first those over a cap, whose room is then not counted on, and at the end the idle. The nodes
 * of one launch go together, as its machines are held until the last has gone.
 */
final class ScaleDownPlan {
    private static final Comparator<Node> MOST_DISPENSABLE_FIRST = Comparator.<Node, Boolean>comparing(
                    node -> !node.pending())
            .thenComparing(Node::idle, Comparator.nullsLast(Comparator.<Duration>reverseOrder()))
            .thenComparingDouble(ScaleDownPlan::shareInUse);

    private final ResourceIndex resourceIndex;
    private final PlannerInput snapshot;
    private final List<Node> ordered;
    private final Map<String, List<Node>> launches;
    private final int[] staying;
    private final Map<String, Removal> going = new LinkedHashMap<>();

    ScaleDownPlan(ResourceIndex resourceIndex, PlannerInput snapshot) {
        this.resourceIndex = resourceIndex;
        this.snapshot = snapshot;
        ordered = snapshot.nodes().stream().sorted(MOST_DISPENSABLE_FIRST).toList();
        launches = ordered.stream().filter(Node::isWorker).collect(Collectors.groupingBy(Node::launch));
        staying = new int[resourceIndex.types.size()];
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
            PlannerInput.NodeType type = resourceIndex.types.get(typeOf(node));
            if (stays(node) && staying[typeOf(node)] > type.max()) {
                remove(node, new Removal.OverTypeCap(type.name(), type.max()));
            }
        }
        for (Node node : workers) {
            if (stays(node) && Arrays.stream(staying).sum() > resourceIndex.maxWorkers) {
                remove(node, new Removal.OverClusterCap(resourceIndex.maxWorkers));
            }
        }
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
        Map<String, Boolean> dispensable = new HashMap<>();
        for (Node node : ordered) {
            if (node.idle() == null || !stays(node)) {
                continue;
            }
            Stay reason = reasonToStay(node, needed);
            if (reason != null) {
                kept.put(node.id(), reason);
            } else if (dispensable.computeIfAbsent(
                    node.launch(), _ -> launchOf(node).stream().allMatch(each -> reasonToStay(each, needed) == null))) {
                remove(
                        node,
                        node.pending()
                                ? new Removal.Unwanted(requireNonNull(timeout))
                                : new Removal.Idle(requireNonNull(timeout)));
            } else {
                kept.put(node.id(), new Stay.WithItsLaunch());
            }
        }
        return kept;
    }

    private @Nullable Stay reasonToStay(Node node, Map<String, Purpose> needed) {
        if (!node.isWorker()) {
            return node.head() ? new Stay.Head() : new Stay.StartedByHand();
        }
        Duration idle = node.idle();
        if (idle == null) {
            return new Stay.WithItsLaunch();
        }
        PlannerInput.NodeType type = resourceIndex.types.get(typeOf(node));
        Purpose purpose = needed.get(node.id());
        if (purpose != null) {
            return new Stay.Needed(purpose);
        }
        if (staying[typeOf(node)] - launchOf(node).size() < type.min()) {
            return new Stay.Needed(Purpose.MINIMUM);
        }
        Duration timeout = snapshot.limits().idleTimeout();
        if (timeout == null) {
            return new Stay.NoTimeout();
        }
        return idle.compareTo(timeout) <= 0 ? new Stay.NotYet(timeout.minus(idle)) : null;
    }

    private List<Node> launchOf(Node node) {
        return requireNonNull(launches.get(node.launch()));
    }

    List<Termination> terminations() {
        return snapshot.nodes().stream()
                .filter(node -> !stays(node))
                .map(node -> new Termination(node.id(), requireNonNull(going.get(node.id()))))
                .toList();
    }

    private int typeOf(Node node) {
        return resourceIndex.numberOf(node.type());
    }

    private boolean stays(Node node) {
        return !going.containsKey(node.id());
    }

    private void remove(Node node, Removal reason) {
        for (Node each : launchOf(node)) {
            going.put(each.id(), reason);
            staying[typeOf(each)]--;
        }
    }
}
