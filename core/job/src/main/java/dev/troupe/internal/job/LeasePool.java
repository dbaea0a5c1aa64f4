package dev.troupe.internal.job;

import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToLedger;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;

/** The job's leases of one shape, and the work that waits for them. */
final class LeasePool {
    /** How much work may queue on a lease: enough to cover the way to the worker and back. */
    private static final int PIPELINE_MICROS = 8000;

    /** Work that takes less is not worth more round trips to share it among leases. */
    private static final int UNSHARED_MICROS = 1000;

    private static final int DEEPEST_PIPELINE = 2048;

    private static final int FULL_BATCH = 200;

    /** About how long a new node takes to come. A backlog that will be done by then asks for none. */
    private static final long NODE_START_MS = 3000;

    /** With no task finished for this long, which covers the start of a JVM, the tasks are taken to be long. */
    private static final long LONG_TASK_MS = 1500;

    /** After so many changes of demand that brought no lease, the ledger is told only now and then, until they pause. */
    private static final int FRUITLESS_CHANGES = 32;

    private static final long RESTLESS_MS = 50;

    final Shape shape;
    final Backlog backlog = new Backlog(this);
    final SequencedSet<JobLease> idle = new LinkedHashSet<>();
    final Set<JobLease> leases = new LinkedHashSet<>();
    boolean dirty;

    /** It is among the pools that a tick looks at. */
    boolean watched;

    /** Blocked tasks wait for its work, though that may be nobody's children. */
    boolean awaited;

    /** Until when the ledger's word holds that its nodes are full of blocked tasks. */
    long crowdedUntilMs;

    ToLedger.Demand declared;

    /** How often in a row its demand has been declared with no lease granted, and when it last was. */
    int declarations;

    long declaredMs;

    /** When a task last finished, or the pool began to wait for its first. */
    long progressMs;

    private final Collection<LeasePool> dirtyPools;
    private final Collection<LeasePool> watchedPools;
    private long observed;
    private double meanMicros = -1;

    /** Unlike the mean that sets the pipeline's depth, this follows slowly and counts long tasks in full. */
    private double meanRunMicros;

    LeasePool(Shape shape, Collection<LeasePool> dirtyPools, Collection<LeasePool> watchedPools) {
        this.dirtyPools = dirtyPools;
        this.watchedPools = watchedPools;
        this.shape = shape;
        declared = new ToLedger.Demand(shape, 0, 0, 0, List.of(), false);
    }

    void markDirty() {
        changed();
        if (!dirty) {
            dirty = true;
            dirtyPools.add(this);
        }
    }

    void changed() {
        if (!watched) {
            watched = true;
            watchedPools.add(this);
        }
    }

    /** Returns whether the passing of time leaves it as it is, and the ledger knows all. */
    boolean isSteady() {
        return idle.isEmpty() && wanted() > 0 && !declared.brief() && wanted() == declared.leases();
    }

    int wanted() {
        return leases.size() + backlog.size();
    }

    ToLedger.Demand demand(long nowMs) {
        boolean waits = backlog.size() > 0;
        awaited &= waits;
        // With nothing waiting, the leases keep the priority of the work that they were granted for.
        return new ToLedger.Demand(
                shape,
                wanted(),
                waits ? backlog.priority() : declared.priority(),
                waits ? Math.max(awaited ? 1 : 0, backlog.depth()) : declared.depth(),
                backlog.preferredNodes(),
                waits && isBrief(nowMs));
    }

    /** Until a task has finished, or has run for a while, nothing says that the tasks are long. */
    private boolean isBrief(long nowMs) {
        return !shape.actor()
                && nowMs - progressMs < LONG_TASK_MS
                && backlog.size() * meanRunMicros / Math.max(1, leases.size()) < 1000.0 * NODE_START_MS;
    }

    void declare(ToLedger.Demand demand, long nowMs) {
        declarations = nowMs - declaredMs > 2 * RESTLESS_MS ? 0 : declarations + 1;
        declaredMs = nowMs;
        declared = demand;
    }

    /** Returns whether a change in its size must wait, as with batches of short tasks on a full cluster. */
    boolean isRestless(long nowMs) {
        return declarations >= FRUITLESS_CHANGES && !leases.isEmpty() && nowMs - declaredMs < RESTLESS_MS;
    }

    /** Returns whether the ledger must hear now. Small growth while it has unmet demand anyway can wait for a tick. */
    boolean demandIsUrgent(long nowMs) {
        if (backlog.size() == 0) {
            return false;
        }
        int said = declared.leases();
        return (wanted() > said && (said <= leases.size() || wanted() >= 2 * said) && !isRestless(nowMs))
                || backlog.priority() != declared.priority()
                || backlog.depth() > declared.depth()
                || !declared.near().containsAll(backlog.preferredNodes());
    }

    void observe(long micros, long nowMs) {
        progressMs = nowMs;
        meanRunMicros += (micros - meanRunMicros) / Math.min(++observed, 32);
        // One long task must not keep short ones from being pipelined for long.
        double bounded = Math.min((double) micros, 2.0 * PIPELINE_MICROS);
        meanMicros = meanMicros < 0 ? bounded : 0.75 * meanMicros + 0.25 * bounded;
    }

    /** Returns whether so many very short tasks have just gathered that a worker should start on them while more come. */
    boolean hasFullBatch() {
        return backlog.size() == FULL_BATCH && leastShare() >= FULL_BATCH;
    }

    /** Returns whether all that waits is too little of such tasks to fill a batch. */
    boolean hasLastBatch() {
        return backlog.size() > 0 && backlog.size() < FULL_BATCH && leastShare() >= FULL_BATCH;
    }

    int leastShare() {
        return meanMicros < 0 ? 0 : (int) (UNSHARED_MICROS / (meanMicros + 1));
    }

    int pipelineDepth() {
        return meanMicros < 0 ? 1 : (int) Math.min(DEEPEST_PIPELINE, 1 + PIPELINE_MICROS / (meanMicros + 1));
    }
}
