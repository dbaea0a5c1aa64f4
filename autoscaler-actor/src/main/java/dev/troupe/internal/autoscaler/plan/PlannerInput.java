package dev.troupe.internal.autoscaler.plan;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Amounts;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * All that one decision is made from.
 *
 * @param nodes running nodes and launches under way, in the order in which they are filled; not those being removed
 * @param demands the tasks and actors that wait
 * @param groups the placement groups that wait, each with only the bundles that have no node
 * @param floor what the cluster must be able to hold, however much of it is in use
 */
public record PlannerInput(
        List<NodeType> types,
        Limits limits,
        List<Node> nodes,
        List<Demand> demands,
        List<Group> groups,
        List<Demand> floor) {
    public PlannerInput {
        types = List.copyOf(types);
        nodes = List.copyOf(nodes);
        demands = List.copyOf(demands);
        groups = List.copyOf(groups);
        floor = List.copyOf(floor);
    }

    /**
     * A kind of node that may be launched.
     *
     * @param available false while none can be launched, as after a failure; the next best type is then used
     * @param perLaunch how many nodes one launch brings
     */
    public record NodeType(
            String name,
            Amounts resources,
            Map<String, String> labels,
            int min,
            int max,
            @Nullable Double costPerHour,
            boolean available,
            int perLaunch) {
        /** Returns how many nodes come if this many are wanted. */
        public int inWholeLaunches(int nodes) {
            return Math.ceilDiv(nodes, perLaunch) * perLaunch;
        }

        /** Likewise, where the first launch only makes up for what those that are there have lost. */
        public int toAdd(int wanted, int present) {
            return wanted <= 0 ? 0 : inWholeLaunches(present + wanted) - present;
        }
    }

    /**
     * How far and how fast the cluster may change.
     *
     * @param maxWorkers the cap on nodes of all types together; heads and nodes without a type do not count
     * @param upscalingSpeed launches under way for each running node of a type; null for no limit
     * @param idleTimeout null if idle nodes stay
     */
    public record Limits(
            int maxWorkers,
            @Nullable Double upscalingSpeed,
            @Nullable Duration idleTimeout) {
        /** A larger cap is taken as this one, which bounds the work of a plan. */
        public static final int MOST_WORKERS = 100_000;

        public Limits {
            maxWorkers = Math.clamp(maxWorkers, 0, MOST_WORKERS);
        }
    }

    /**
     * A running node, or a launch under way.
     *
     * @param type null for a node that was started by hand, which offers room but is never removed
     * @param available ignored while it is pending, when it offers its total
     * @param idle how long it has had no obligation; null if it has one, or is starting; if it waits in a queue, how long nothing has needed it
     * @param launch shared by the nodes that came together, which also go together
     */
    public record Node(
            String id,
            @Nullable String type,
            boolean pending,
            boolean head,
            Amounts total,
            Amounts available,
            Map<String, String> labels,
            @Nullable Duration idle,
            String launch) {
        public Node from(String sharedLaunch) {
            return new Node(id, type, pending, head, total, available, labels, idle, sharedLaunch);
        }

        public Node idleFor(@Nullable Duration time) {
            return new Node(id, type, pending, head, total, available, labels, time, launch);
        }

        public static Node pending(String id, NodeType type) {
            return new Node(id, type.name(), true, false, type.resources(), type.resources(), type.labels(), null, id);
        }

        /** Returns whether it counts against the caps, and may be removed. */
        boolean isWorker() {
            return !head && type != null;
        }
    }

    /** A number of like requests. One for no resources needs a node that has CPUs, busy or not. */
    public record Demand(Amounts resources, long count, Predicate<Map<String, String>> labels) {
        public Demand(Amounts resources, long count) {
            this(resources, count, _ -> true);
        }
    }

    /**
     * A placement group that waits.
     *
     * @param barredNodes the ids of nodes that a strict spread may not use, as its other bundles are there
     */
    public record Group(String id, Strategy strategy, List<Demand> bundles, Set<String> barredNodes) {}
}
