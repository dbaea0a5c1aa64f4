package dev.troupe.internal.autoscaler.plan;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A new node of one type, filled with as much of what waits as it holds. */
final class PackedNode {
    /** Without prices, the best node is the one that the demand uses most fully. */
    static final Comparator<PackedNode> BY_FIT = Comparator.<PackedNode>comparingInt(load -> load.resourcesInDemand)
            .thenComparingDouble(load -> load.leastUse)
            .thenComparingDouble(load -> load.meanUse)
            .thenComparing(load -> load.typeName);

    final int type;
    final long[] free;

    /** What it holds, with the number of each, by the need's place in the list that it was filled from. */
    final Map<Integer, Long> taken;

    /** Whether it has GPUs, though nothing that waits asks for one. */
    final boolean wastesGpus;

    private final String typeName;
    private final int resourcesInDemand;
    private final double leastUse;
    private final double meanUse;

    /**
     * Fills a node in the order of the needs.
     *
     * @param counts how many of each need still wait
     */
    PackedNode(ResourceIndex resourceIndex, int type, List<UnmetDemand> needs, long[] counts, BitSet inDemand) {
        long[] size = resourceIndex.size(type);
        this.type = type;
        typeName = resourceIndex.types.get(type).name();
        free = size.clone();
        taken = new LinkedHashMap<>();
        for (int i = 0; i < counts.length; i++) {
            UnmetDemand need = needs.get(i);
            long count = counts[i] > 0 && need.isHeldBy(type) ? Math.min(counts[i], need.roomIn(free, size)) : 0;
            if (count > 0) {
                need.takeFrom(free, count);
                taken.put(i, count);
            }
        }
        wastesGpus = size[ResourceIndex.GPU] > 0 && !inDemand.get(ResourceIndex.GPU);

        boolean weightless = Arrays.equals(free, size);
        int kinds = 0;
        int wanted = 0;
        double least = Double.MAX_VALUE;
        double sum = 0;
        for (int resource = 0; resource < size.length; resource++) {
            if (size[resource] > 0) {
                // Work that asks for nothing counts as a sliver of a CPU, which favours the smallest node.
                double used = weightless && resource == ResourceIndex.CPU ? 1 : size[resource] - free[resource];
                double share = used / size[resource];
                double use = size[resource] * share * share * share;
                kinds++;
                wanted += inDemand.get(resource) ? 1 : 0;
                least = Math.min(least, use);
                sum += use;
            }
        }
        resourcesInDemand = wanted;
        leastUse = least;
        meanUse = sum / Math.max(kinds, 1);
    }
}
