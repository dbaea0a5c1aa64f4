package dev.troupe.internal.autoscaler.plan;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** What node types cost. Once any has a price, one that has none is taken to cost more than all that do. */
final class Prices {
    private final ResourceIndex resourceIndex;

    /** The cost is in millionths, so that equal bills are equal in whatever order they are summed. */
    record Bill(int unpriced, long cost) implements Comparable<Bill> {
        @Override
        public int compareTo(Bill other) {
            return unpriced == other.unpriced
                    ? Long.compare(cost, other.cost)
                    : Integer.compare(unpriced, other.unpriced);
        }
    }

    Prices(ResourceIndex resourceIndex) {
        this.resourceIndex = resourceIndex;
    }

    boolean areStated() {
        return resourceIndex.types.stream().anyMatch(type -> type.costPerHour() != null);
    }

    private double of(int type) {
        return Objects.requireNonNullElse(resourceIndex.types.get(type).costPerHour(), Double.POSITIVE_INFINITY);
    }

    boolean isCheaper(int type, int than) {
        return of(type) < of(than);
    }

    Bill billFor(List<PackedNode> loads) {
        int unpriced = 0;
        long cost = 0;
        int[] wanted = new int[resourceIndex.types.size()];
        loads.forEach(load -> wanted[load.type]++);
        for (int type = 0; type < wanted.length; type++) {
            int nodes = resourceIndex.types.get(type).inWholeLaunches(wanted[type]);
            if (Double.isFinite(of(type))) {
                cost += nodes * Math.round(of(type) * 1e6);
            } else {
                unpriced += nodes;
            }
        }
        return new Bill(unpriced, cost);
    }

    /** Returns the ways of picking nodes that are worth a try: most work for the money, and each type before the rest. */
    List<Comparator<PackedNode>> preferences(List<UnmetDemand> needs) {
        double[] worth = needs.stream().mapToDouble(this::worth).toArray();
        Comparator<PackedNode> byValue = Comparator.<PackedNode>comparingDouble(load -> value(load, worth))
                .thenComparing(PackedNode.BY_FIT);
        List<Comparator<PackedNode>> preferences = new ArrayList<>(List.of(byValue));
        for (int type = 0; type < resourceIndex.types.size(); type++) {
            int favourite = type;
            if (needs.stream().anyMatch(need -> need.isHeldBy(favourite))) {
                preferences.add(Comparator.<PackedNode, Boolean>comparing(load -> load.type == favourite)
                        .thenComparing(byValue));
            }
        }
        return preferences;
    }

    /** Returns the least that one request could cost, on a paid node that is full of its like. */
    private double worth(UnmetDemand need) {
        return IntStream.range(0, resourceIndex.types.size())
                .filter(type -> need.isHeldBy(type) && of(type) > 0 && Double.isFinite(of(type)))
                .mapToDouble(type -> of(type) / need.roomIn(resourceIndex.size(type), resourceIndex.size(type)))
                .min()
                .orElse(0);
    }

    private double value(PackedNode load, double[] worth) {
        double work = 0;
        for (Map.Entry<Integer, Long> each : load.taken.entrySet()) {
            work += worth[each.getKey()] * each.getValue();
        }
        return of(load.type) == 0 ? Double.POSITIVE_INFINITY : work / of(load.type);
    }
}
