package dev.troupe.internal.autoscaler.plan;

/** Counts workers against the caps. The first new node of a launch is charged for all of it, and the others are then free. */
final class WorkerCaps {
    private final ResourceIndex catalog;
    private final int[] present;
    private final int[] added;
    private int total;

    WorkerCaps(ResourceIndex catalog, int[] present) {
        this(catalog, present, new int[present.length]);
    }

    private WorkerCaps(ResourceIndex catalog, int[] present, int[] added) {
        this.catalog = catalog;
        this.present = present;
        this.added = added;
        for (int type = 0; type < present.length; type++) {
            total += workers(type);
        }
    }

    WorkerCaps copy() {
        return new WorkerCaps(catalog, present, added.clone());
    }

    int workers(int type) {
        return present[type] + catalog.types.get(type).inWholeLaunches(added[type]);
    }

    boolean typeHasRoom(int type) {
        return workers(type) + charge(type) <= catalog.types.get(type).max();
    }

    boolean clusterHasRoom(int type) {
        return total + charge(type) <= catalog.maxWorkers;
    }

    void add(int type) {
        total += charge(type);
        added[type]++;
    }

    /** Takes back an {@link #add}. */
    void remove(int type) {
        added[type]--;
        total -= charge(type);
    }

    private int charge(int type) {
        int perLaunch = catalog.types.get(type).perLaunch();
        return added[type] % perLaunch == 0 ? perLaunch : 0;
    }
}
