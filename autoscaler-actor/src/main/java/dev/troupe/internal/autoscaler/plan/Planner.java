package dev.troupe.internal.autoscaler.plan;

import dev.troupe.Strategy;
import dev.troupe.internal.autoscaler.plan.Plan.Purpose;
import dev.troupe.internal.autoscaler.plan.Plan.Unmet;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Group;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Node;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Decides which nodes to launch and to remove. Each step sees the nodes that the steps before it have added. */
public final class Planner {
    /** A type may always have this many launches under way, however few of its nodes run. */
    private static final int LEAST_LAUNCHES = 5;

    private final PlannerInput snapshot;
    private final ResourceIndex resourceIndex;
    private final ScaleDownPlan removals;
    private final List<Node> nodes;
    private final Fleet fleet;
    private final Map<Purpose, int[]> added = new EnumMap<>(Purpose.class);
    private final Map<String, Purpose> needed = new LinkedHashMap<>();
    private final List<Unmet> unmet = new ArrayList<>();

    private Planner(PlannerInput snapshot) {
        this.snapshot = snapshot;
        resourceIndex = new ResourceIndex(snapshot);
        removals = new ScaleDownPlan(resourceIndex, snapshot);
        nodes = removals.enforceCaps();
        fleet = new Fleet(resourceIndex, nodes);
    }

    public static Plan plan(PlannerInput snapshot) {
        return new Planner(snapshot).decide();
    }

    private Plan decide() {
        raiseToMinimums();
        List<Unmet> unmetFloor = raiseToFloor();
        placeWork(placeStrictSpreads());
        Map<String, Integer> deferred = limitSpeed();
        Map<String, Plan.Stay> kept = removals.expireIdle(needed);
        return new Plan(launches(), deferred, List.copyOf(unmet), unmetFloor, removals.terminations(), kept);
    }

    private void raiseToMinimums() {
        for (int type = 0; type < resourceIndex.types.size(); type++) {
            while (fleet.workers(type) < resourceIndex.types.get(type).min() && fleet.canGrow(type)) {
                fleet.add(type, resourceIndex.size(type));
                added(Purpose.MINIMUM)[type]++;
            }
        }
    }

    private List<Unmet> raiseToFloor() {
        Fleet totals = fleet.emptied(removals.idleWorkers());
        ScaleUpPlan growth = ScaleUpPlan.of(totals, totals.pack(UnmetDemand.of(resourceIndex, snapshot.floor(), null)));
        keep(totals, Purpose.FLOOR);
        for (PackedNode load : growth.loads()) {
            fleet.add(load.type, resourceIndex.size(load.type));
            added(Purpose.FLOOR)[load.type]++;
        }
        return explain(growth.left(), fleet);
    }

    /** Returns the bundles of the other groups, which may share nodes. */
    private List<UnmetDemand> placeStrictSpreads() {
        List<UnmetDemand> bundles = new ArrayList<>();
        Fleet atBest = fleet.atBest();
        for (Group group : snapshot.groups()) {
            List<UnmetDemand> needs = UnmetDemand.of(resourceIndex, group);
            // A group is reserved whole, so nodes for part of an impossible one would only keep other work out.
            Fleet trial = atBest.copy();
            List<UnmetDemand> impossible = place(group, needs, trial, new int[resourceIndex.types.size()]);
            if (!impossible.isEmpty()) {
                unmet.addAll(explain(impossible, trial));
            } else if (group.strategy() == Strategy.STRICT_SPREAD) {
                unmet.addAll(explain(place(group, needs, fleet, added(Purpose.GROUP)), fleet));
            } else {
                bundles.addAll(needs);
            }
        }
        keep(fleet, Purpose.GROUP);
        bundles.sort(UnmetDemand.PACKING_ORDER);
        return bundles;
    }

    private void placeWork(List<UnmetDemand> bundles) {
        Fleet groupsAlone = fleet.copy();
        int[] forGroups = new int[resourceIndex.types.size()];
        var _ = grow(groupsAlone, groupsAlone.pack(bundles), forGroups);

        List<UnmetDemand> all = new ArrayList<>(bundles);
        all.addAll(UnmetDemand.of(resourceIndex, snapshot.demands(), null));
        all.sort(UnmetDemand.PACKING_ORDER);
        int[] forDemand = added(Purpose.DEMAND);
        unmet.addAll(explain(grow(fleet, fleet.pack(all), forDemand), fleet));

        fleet.used()
                .forEach(
                        id -> needed.putIfAbsent(id, groupsAlone.used().contains(id) ? Purpose.GROUP : Purpose.DEMAND));
        for (int type = 0; type < forDemand.length; type++) {
            int share = Math.min(forGroups[type], forDemand[type]);
            forDemand[type] -= share;
            added(Purpose.GROUP)[type] += share;
        }
    }

    private static List<UnmetDemand> place(Group group, List<UnmetDemand> needs, Fleet fleet, int[] added) {
        if (group.strategy() != Strategy.STRICT_SPREAD) {
            return grow(fleet, fleet.pack(needs), added);
        }
        List<UnmetDemand> left = new ArrayList<>();
        for (UnmetDemand need : fleet.spread(needs, group.barredNodes())) {
            long count = need.count;
            while (count > 0 && grow(fleet, List.of(need.withCount(1)), added).isEmpty()) {
                count--;
            }
            if (count > 0) {
                left.add(need.withCount(count));
            }
        }
        return left;
    }

    /** Adds nodes for the needs, counts them by type, and returns what is left. */
    private static List<UnmetDemand> grow(Fleet fleet, List<UnmetDemand> needs, int[] added) {
        ScaleUpPlan growth = ScaleUpPlan.of(fleet, needs);
        for (PackedNode load : growth.loads()) {
            fleet.add(load.type, load.free);
            added[load.type]++;
        }
        return growth.left();
    }

    /** Only launches for tasks and actors are held back: the others are of no use until all have come. */
    private Map<String, Integer> limitSpeed() {
        Map<String, Integer> deferred = new LinkedHashMap<>();
        Double speed = snapshot.limits().upscalingSpeed();
        for (int type = 0; speed != null && type < resourceIndex.types.size(); type++) {
            String name = resourceIndex.types.get(type).name();
            long pending = nodes.stream()
                    .filter(node -> name.equals(node.type()) && node.pending())
                    .count();
            long running = nodes.stream()
                    .filter(node -> name.equals(node.type()) && !node.pending())
                    .count();
            long launching = 0;
            for (int[] counts : added.values()) {
                launching += counts[type];
            }
            long allowed =
                    Math.max(LEAST_LAUNCHES * resourceIndex.types.get(type).perLaunch(), (int)
                                    (speed * Math.max(running, 1)))
                            - pending;
            int excess = Math.clamp(launching - allowed, 0, added(Purpose.DEMAND)[type]);
            if (excess > 0) {
                added(Purpose.DEMAND)[type] -= excess;
                deferred.put(name, excess);
            }
        }
        return deferred;
    }

    /** Rounds up to whole launches. The nodes that one purpose has no use for serve the next. */
    private List<Plan.Launch> launches() {
        List<Plan.Launch> launches = new ArrayList<>();
        int[] spare = new int[resourceIndex.types.size()];
        int[] present = new int[spare.length];
        nodes.stream().filter(Node::isWorker).forEach(node -> present[resourceIndex.numberOf(node.type())]++);
        added.forEach((purpose, counts) -> {
            for (int type = 0; type < counts.length; type++) {
                int count = resourceIndex.types.get(type).toAdd(counts[type] - spare[type], present[type]);
                spare[type] += count - counts[type];
                present[type] += count;
                if (count > 0) {
                    launches.add(new Plan.Launch(resourceIndex.types.get(type).name(), count, purpose));
                }
            }
        });
        return List.copyOf(launches);
    }

    private int[] added(Purpose purpose) {
        return added.computeIfAbsent(purpose, _ -> new int[resourceIndex.types.size()]);
    }

    private void keep(Fleet packed, Purpose purpose) {
        packed.used().forEach(id -> needed.putIfAbsent(id, purpose));
    }

    private static List<Unmet> explain(List<UnmetDemand> left, Fleet fleet) {
        return left.stream()
                .map(need -> new Unmet(need.demand, need.group, need.count, fleet.obstacleTo(need)))
                .toList();
    }
}
