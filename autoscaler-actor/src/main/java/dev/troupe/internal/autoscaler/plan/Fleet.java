package dev.troupe.internal.autoscaler.plan;

import dev.troupe.internal.autoscaler.plan.Plan.Obstacle;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Node;
import dev.troupe.internal.wire.Amounts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The nodes that there are and will be, with the room that is left on each. It is cheap to copy, to try a step out. */
final class Fleet {
    final ResourceIndex resourceIndex;
    private final List<Bin> bins;
    private final WorkerCaps caps;
    private final boolean ignoresAvailability;
    private final Set<String> used = new LinkedHashSet<>();

    /** Immutable, so that copies of a fleet share it. A node that is yet to be launched has no id. */
    private static final class Bin {
        final @Nullable String id;
        final Map<String, String> labels;
        final long[] total;
        final long[] free;

        Bin(@Nullable String id, Map<String, String> labels, long[] total, long[] free) {
            this.id = id;
            this.labels = labels;
            this.total = total;
            this.free = free;
        }

        Bin withFree(long[] left) {
            return new Bin(id, labels, total, left);
        }

        long roomFor(UnmetDemand need, long[] within) {
            long room = need.roomIn(within, total);
            return room > 0 && need.demand.labels().test(labels) ? room : 0;
        }
    }

    /**
     * Makes the fleet of the nodes that there are.
     *
     * @param nodes with no worker among them whose type the catalog lacks
     */
    Fleet(ResourceIndex resourceIndex, List<Node> nodes) {
        this.resourceIndex = resourceIndex;
        bins = new ArrayList<>();
        int[] workersOfType = new int[resourceIndex.types.size()];
        ignoresAvailability = false;
        for (Node node : nodes) {
            long[] total = resourceIndex.vector(node.total());
            bins.add(new Bin(
                    node.id(), node.labels(), total, node.pending() ? total : resourceIndex.vector(node.available())));
            if (node.isWorker()) {
                workersOfType[resourceIndex.numberOf(node.type())]++;
            }
        }
        caps = new WorkerCaps(resourceIndex, workersOfType);
    }

    private Fleet(Fleet original, boolean ignoresAvailability) {
        resourceIndex = original.resourceIndex;
        bins = new ArrayList<>(original.bins);
        caps = original.caps.copy();
        this.ignoresAvailability = ignoresAvailability;
    }

    Fleet copy() {
        return new Fleet(this, ignoresAvailability);
    }

    /** Returns a copy with nothing in use, in which the given nodes are filled last. */
    Fleet emptied(Set<String> last) {
        Fleet empty = copy();
        empty.bins.replaceAll(bin -> bin.withFree(bin.total));
        empty.bins.sort(Comparator.comparing(bin -> bin.id != null && last.contains(bin.id)));
        return empty;
    }

    /** Returns a copy as it could be at best: nothing is in use, and every type can be launched. */
    Fleet atBest() {
        return new Fleet(emptied(Set.of()), true);
    }

    int workers(int type) {
        return caps.workers(type);
    }

    /** Returns a copy to try launches on. */
    WorkerCaps caps() {
        return caps.copy();
    }

    boolean canGrow(int type) {
        return canGrow(type, caps);
    }

    boolean canGrow(int type, WorkerCaps within) {
        return (resourceIndex.types.get(type).available() || ignoresAvailability)
                && within.typeHasRoom(type)
                && within.clusterHasRoom(type);
    }

    /** Adds a node that is to be launched. */
    void add(int type, long[] free) {
        bins.add(new Bin(null, resourceIndex.types.get(type).labels(), resourceIndex.size(type), free));
        caps.add(type);
    }

    /** Returns the ids of the nodes that something has been placed on since this fleet was made. */
    Set<String> used() {
        return used;
    }

    /** Places each need on the first nodes with room, and returns what is left. */
    List<UnmetDemand> pack(List<UnmetDemand> needs) {
        List<UnmetDemand> left = new ArrayList<>();
        // Thousands of groups ask for the same few shapes, and a node that had no room for one has none for the next.
        Map<Amounts, Integer> firstWithRoom = new LinkedHashMap<>();
        for (UnmetDemand need : needs) {
            int place = firstWithRoom.getOrDefault(need.demand.resources(), 0);
            while (place < bins.size() && need.roomIn(bins.get(place).free, bins.get(place).total) == 0) {
                place++;
            }
            firstWithRoom.put(need.demand.resources(), place);
            long count = need.count;
            for (; place < bins.size() && count > 0; place++) {
                count -= put(need, place, count);
            }
            if (count > 0) {
                left.add(need.withCount(count));
            }
        }
        return left;
    }

    /** Places the needs one to a node, and returns what is left. */
    List<UnmetDemand> spread(List<UnmetDemand> needs, Set<String> barred) {
        List<UnmetDemand> left = new ArrayList<>();
        BitSet taken = new BitSet();
        for (UnmetDemand need : needs) {
            long count = need.count;
            for (int place = 0; place < bins.size() && count > 0; place++) {
                String id = bins.get(place).id;
                if (!taken.get(place) && (id == null || !barred.contains(id)) && put(need, place, 1) > 0) {
                    taken.set(place);
                    count--;
                }
            }
            if (count > 0) {
                left.add(need.withCount(count));
            }
        }
        return left;
    }

    private long put(UnmetDemand need, int place, long most) {
        Bin bin = bins.get(place);
        long count = Math.min(most, bin.roomFor(need, bin.free));
        if (count > 0) {
            long[] free = bin.free.clone();
            need.takeFrom(free, count);
            bins.set(place, bin.withFree(free));
            if (bin.id != null) {
                used.add(bin.id);
            }
        }
        return count;
    }

    Obstacle obstacleTo(UnmetDemand need) {
        List<Integer> holders = IntStream.range(0, resourceIndex.types.size())
                .filter(need::isHeldBy)
                .boxed()
                .toList();
        if (holders.isEmpty()) {
            return bins.stream().anyMatch(bin -> bin.roomFor(need, bin.total) > 0)
                    ? new Obstacle.NodesBusy()
                    : new Obstacle.NoType();
        }
        List<Integer> underCap = holders.stream().filter(caps::typeHasRoom).toList();
        if (underCap.isEmpty()) {
            return new Obstacle.TypeCap(names(holders));
        }
        return underCap.stream().noneMatch(caps::clusterHasRoom)
                ? new Obstacle.ClusterCap(resourceIndex.maxWorkers)
                : new Obstacle.Unavailable(names(underCap));
    }

    private List<String> names(List<Integer> types) {
        return types.stream().map(type -> resourceIndex.types.get(type).name()).toList();
    }
}
