package dev.troupe.internal.autoscaler.plan;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The new nodes for some needs, picked one at a time within a fleet's caps. The fleet itself is not changed. */
final class ScaleUpPlan {
    private final ResourceIndex resourceIndex;
    private final List<UnmetDemand> needs;
    private final long[] counts;
    private final Fleet fleet;
    private final WorkerCaps caps;
    private final List<PackedNode> loads = new ArrayList<>();

    private ScaleUpPlan(Fleet fleet, List<UnmetDemand> needs, Comparator<PackedNode> preference) {
        resourceIndex = fleet.resourceIndex;
        this.needs = needs;
        counts = needs.stream().mapToLong(need -> need.count).toArray();
        this.fleet = fleet;
        caps = fleet.caps();
        Comparator<PackedNode> order = Comparator.<PackedNode, Boolean>comparing(load -> !load.wastesGpus)
                .thenComparing(preference);
        for (PackedNode best = best(order); best != null; best = best(order)) {
            do {
                loads.add(best);
                caps.add(best.type);
                best.taken.forEach((need, count) -> counts[need] -= count);
            } while (wouldWinAgain(best));
        }
    }

    /** Returns the best fit, or where types have prices, the cheapest of several tries that leaves no more unmet. */
    static ScaleUpPlan of(Fleet fleet, List<UnmetDemand> needs) {
        ScaleUpPlan best = new ScaleUpPlan(fleet, needs, PackedNode.BY_FIT);
        Prices prices = new Prices(fleet.resourceIndex);
        if (best.loads.isEmpty() || !prices.areStated()) {
            return best;
        }
        Comparator<ScaleUpPlan> cheaper =
                Comparator.comparingLong(ScaleUpPlan::countLeft).thenComparing(growth -> prices.billFor(growth.loads));
        best.economize(prices);
        for (Comparator<PackedNode> preference : prices.preferences(needs)) {
            ScaleUpPlan other = new ScaleUpPlan(fleet, needs, preference);
            other.economize(prices);
            best = cheaper.compare(other, best) < 0 ? other : best;
        }
        return best;
    }

    private @Nullable PackedNode best(Comparator<PackedNode> order) {
        BitSet inDemand = inDemand(counts);
        PackedNode best = null;
        for (int type = 0; type < resourceIndex.types.size(); type++) {
            if (fleet.canGrow(type, caps)) {
                PackedNode load = new PackedNode(resourceIndex, type, needs, counts, inDemand);
                if (!load.taken.isEmpty() && (best == null || order.compare(load, best) > 0)) {
                    best = load;
                }
            }
        }
        return best;
    }

    /** No type's score changes while each need that the winner takes from could still fill a node of any type. */
    private boolean wouldWinAgain(PackedNode winner) {
        if (!fleet.canGrow(winner.type, caps)) {
            return false;
        }
        for (int place : winner.taken.keySet()) {
            for (int type = 0; type < resourceIndex.types.size(); type++) {
                if (counts[place] < needs.get(place).roomIn(resourceIndex.size(type), resourceIndex.size(type))) {
                    return false;
                }
            }
        }
        return true;
    }

    private BitSet inDemand(long[] waiting) {
        BitSet resources = new BitSet();
        for (int i = 0; i < waiting.length; i++) {
            if (waiting[i] > 0) {
                for (int resource : needs.get(i).resources) {
                    resources.set(resource);
                }
            }
        }
        return resources;
    }

    /** Swaps each node, the last and emptiest first, for the cheapest type that holds all that it does. */
    private void economize(Prices prices) {
        PackedNode cheapest = null;
        for (int i = loads.size() - 1; i >= 0; i--) {
            PackedNode load = loads.get(i);
            if (load.equals(cheapest) || !comesAlone(load.type)) {
                continue;
            }
            long[] held = new long[counts.length];
            load.taken.forEach((need, count) -> held[need] = count);
            BitSet inDemand = inDemand(held);
            cheapest = load;
            caps.remove(load.type);
            for (int type = 0; type < resourceIndex.types.size(); type++) {
                if (comesAlone(type) && fleet.canGrow(type, caps) && prices.isCheaper(type, cheapest.type)) {
                    PackedNode other = new PackedNode(resourceIndex, type, needs, held, inDemand);
                    cheapest =
                            other.taken.equals(load.taken) && (load.wastesGpus || !other.wastesGpus) ? other : cheapest;
                }
            }
            caps.add(cheapest.type);
            loads.set(i, cheapest);
        }
    }

    /** Swapping one node of a larger launch saves nothing, or costs a whole launch. */
    private boolean comesAlone(int type) {
        return resourceIndex.types.get(type).perLaunch() == 1;
    }

    List<PackedNode> loads() {
        return loads;
    }

    private long countLeft() {
        return Arrays.stream(counts).sum();
    }

    List<UnmetDemand> left() {
        return IntStream.range(0, counts.length)
                .filter(i -> counts[i] > 0)
                .mapToObj(i -> needs.get(i).withCount(counts[i]))
                .toList();
    }
}
