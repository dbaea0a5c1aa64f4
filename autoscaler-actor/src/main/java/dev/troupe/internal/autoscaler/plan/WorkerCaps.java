package dev.troupe.internal.autoscaler.plan;

/** Counts workers against the caps. The first new node of a launch is charged for all of it, and the others are then free. */
final class WorkerCaps {
    private final ResourceIndex resourceIndex;
    private final int[] present;
    private final int[] added;
    private int total;

    WorkerCaps(ResourceIndex resourceIndex, int[] present) {
        this(resourceIndex, present, new int[present.length]);
    }

    private WorkerCaps(ResourceIndex resourceIndex, int[] present, int[] added) {
        this.resourceIndex = resourceIndex;
        this.present = present;
        this.added = added;
        for (int type = 0; type < present.length; type++) {
            total += workers(type);
        }
    }

    WorkerCaps copy() {
        return new WorkerCaps(resourceIndex, present, added.clone());
    }

    int workers(int type) {
        return present[type] + resourceIndex.types.get(type).toAdd(added[type], present[type]);
    }

    boolean typeHasRoom(int type) {
        return workers(type) + charge(type) <= resourceIndex.types.get(type).max();
    }

    boolean clusterHasRoom(int type) {
        return total + charge(type) <= resourceIndex.maxWorkers;
    }

    void add(int type) {
        total += charge(type);
        added[type]++;
    }

    void remove(int type) {
        added[type]--;
        total -= charge(type);
    }

    private int charge(int type) {
        return present[type] + resourceIndex.types.get(type).toAdd(added[type] + 1, present[type]) - workers(type);
    }
}
