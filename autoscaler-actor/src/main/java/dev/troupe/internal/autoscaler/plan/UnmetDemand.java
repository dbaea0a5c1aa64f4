package dev.troupe.internal.autoscaler.plan;

import dev.troupe.Strategy;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Demand;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Group;
import dev.troupe.internal.wire.Amounts;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The part of a demand that has no room yet. It is immutable, and never expanded into single requests. */
final class UnmetDemand {
    /** The hardest to place come first: those with more resources, then larger ones. */
    static final Comparator<UnmetDemand> PACKING_ORDER = Comparator.<UnmetDemand>comparingInt(
                    need -> need.resources.length)
            .thenComparingDouble(
                    need -> Arrays.stream(need.units).asDoubleStream().sum())
            .thenComparing(need -> need.demand.resources(), UnmetDemand::comparePairs)
            .reversed();

    final Demand demand;
    final @Nullable String group;
    final long count;

    /** The catalog's numbers of the resources that it asks for, and how much of each. */
    final int[] resources;

    private final long[] units;
    private final boolean[] heldByType;

    UnmetDemand(ResourceIndex resourceIndex, Demand demand, @Nullable String group) {
        this.demand = demand;
        this.group = group;
        count = demand.count();
        Map<String, Long> asked = demand.resources().units();
        resources = asked.keySet().stream().mapToInt(resourceIndex::resource).toArray();
        units = asked.values().stream().mapToLong(Long::longValue).toArray();
        heldByType = new boolean[resourceIndex.types.size()];
        for (int type = 0; type < heldByType.length; type++) {
            long[] size = resourceIndex.size(type);
            heldByType[type] = roomIn(size, size) > 0
                    && demand.labels().test(resourceIndex.types.get(type).labels());
        }
    }

    private UnmetDemand(UnmetDemand whole, long count) {
        demand = whole.demand;
        group = whole.group;
        resources = whole.resources;
        units = whole.units;
        heldByType = whole.heldByType;
        this.count = count;
    }

    static List<UnmetDemand> of(ResourceIndex resourceIndex, List<Demand> demands, @Nullable String group) {
        return demands.stream()
                .filter(demand -> demand.count() > 0)
                .map(demand -> new UnmetDemand(resourceIndex, demand, group))
                .sorted(PACKING_ORDER)
                .toList();
    }

    static List<UnmetDemand> of(ResourceIndex resourceIndex, Group group) {
        List<Demand> bundles =
                group.bundles().stream().filter(bundle -> bundle.count() > 0).toList();
        boolean together = group.strategy() == Strategy.STRICT_PACK && !bundles.isEmpty();
        return of(resourceIndex, together ? List.of(sum(bundles)) : bundles, group.id());
    }

    private static Demand sum(List<Demand> bundles) {
        Map<String, Long> sum = new TreeMap<>();
        for (Demand bundle : bundles) {
            bundle.resources().units().forEach((name, each) -> {
                long before = sum.getOrDefault(name, 0L);
                boolean overflows = bundle.count() > (Long.MAX_VALUE - before) / each;
                sum.put(name, overflows ? Long.MAX_VALUE : before + each * bundle.count());
            });
        }
        return new Demand(
                new Amounts(sum),
                1,
                labels -> bundles.stream().allMatch(bundle -> bundle.labels().test(labels)));
    }

    UnmetDemand withCount(long left) {
        return new UnmetDemand(this, left);
    }

    boolean isHeldBy(int type) {
        return heldByType[type];
    }

    /** Returns how many would fit in what a node has free, if its labels suit. */
    long roomIn(long[] free, long[] total) {
        long room = resources.length > 0 || total[ResourceIndex.CPU] > 0 ? Long.MAX_VALUE : 0;
        for (int i = 0; i < resources.length; i++) {
            if (free[resources[i]] < units[i]) {
                return 0;
            }
            room = Math.min(room, free[resources[i]] / units[i]);
        }
        return room;
    }

    void takeFrom(long[] free, long times) {
        for (int i = 0; i < resources.length; i++) {
            free[resources[i]] -= units[i] * times;
        }
    }

    private static int comparePairs(Amounts one, Amounts other) {
        var others = other.units().entrySet().iterator();
        for (Map.Entry<String, Long> pair : one.units().entrySet()) {
            Map.Entry<String, Long> against = others.next();
            int order = pair.getKey().equals(against.getKey())
                    ? pair.getValue().compareTo(against.getValue())
                    : pair.getKey().compareTo(against.getKey());
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }
}
