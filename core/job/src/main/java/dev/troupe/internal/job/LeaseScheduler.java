package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.SetIndex;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Matches waiting work to leases, and tells the ledger how many more the job could use. */
final class LeaseScheduler {
    /** How long an unused lease is kept, so that a loop of single tasks does not ask the ledger for each. */
    static final long LINGER_MS = 50;

    /** Arguments of this many bytes on one node make a task wait for that node, for about as long as a fetch takes. */
    private static final long NEAR_BYTES = 1 << 20;

    private static final long FETCH_BYTES_PER_MS = 500_000;
    private static final long LEAST_PATIENCE_MS = 100;

    private final EventLoop loop;
    private final JobPeers peers;
    private final BlobLocations blobs;
    private final RefGraph refs;
    private final JobLeases leases;
    private final Predicate<WorkItem> refuses;
    private final BiPredicate<WorkItem, JobLease> start;
    private final Map<Shape, LeasePool> pools = new LinkedHashMap<>();
    private final SetIndex<GroupAddress, LeasePool> poolsByGroup = new SetIndex<>();
    private final Deque<LeasePool> dirty = new ArrayDeque<>();

    /** The pools that have changed since a tick found them settled. A job may have thousands that only wait. */
    private final List<LeasePool> watched = new ArrayList<>();

    /** At least those that have an idle lease. */
    private final Set<LeasePool> lingering = new LinkedHashSet<>();

    /** At least those in which the last flush left work waiting. */
    private final Set<LeasePool> backlogged = new LinkedHashSet<>();

    private final List<JobLease> progressed = new ArrayList<>();
    private @Nullable Shape lastShape;
    private @Nullable LeasePool lastPool;

    LeaseScheduler(
            EventLoop loop,
            JobPeers peers,
            BlobLocations blobs,
            RefGraph refs,
            JobLeases leases,
            Predicate<WorkItem> refuses,
            BiPredicate<WorkItem, JobLease> start) {
        this.loop = loop;
        this.peers = peers;
        this.blobs = blobs;
        this.refs = refs;
        this.leases = leases;
        this.refuses = refuses;
        this.start = start;
    }

    @SuppressWarnings("ReferenceEquality") // A builder sends the same instance each time, which saves hashing it.
    private LeasePool of(Shape shape) {
        if (lastPool == null || shape != lastShape) {
            lastPool = pools.computeIfAbsent(shape, this::newPool);
            lastShape = shape;
        }
        return lastPool;
    }

    private LeasePool newPool(Shape shape) {
        LeasePool pool = new LeasePool(shape, dirty, watched);
        GroupAddress group = shape.group();
        if (group != null) {
            poolsByGroup.add(group, pool);
        }
        return pool;
    }

    private void forget(LeasePool pool) {
        pools.remove(pool.shape, pool);
        GroupAddress group = pool.shape.group();
        if (group != null) {
            poolsByGroup.remove(group, pool);
        }
        lingering.remove(pool);
        backlogged.remove(pool);
        lastPool = null;
    }

    List<LeasePool> in(GroupAddress group) {
        return poolsByGroup.get(group);
    }

    Collection<LeasePool> all() {
        return pools.values();
    }

    /** Queues work whose arguments are ready. Work that has been sent before goes first. */
    void enqueue(WorkItem work, boolean first) {
        if (refuses.test(work)) {
            return;
        }
        LeasePool pool = of(work.shape());
        if (pool.wanted() == pool.idle.size()) {
            pool.progressMs = loop.nowMs;
        }
        Map.Entry<NodeId, Long> near = work.arguments.isEmpty() ? null : nodeWithMostOf(work);
        if (near == null || near.getValue() < NEAR_BYTES) {
            pool.backlog.add(work, first);
        } else {
            pool.backlog.addNear(
                    work, near.getKey(), loop.nowMs + LEAST_PATIENCE_MS + near.getValue() / FETCH_BYTES_PER_MS);
        }
        pool.markDirty();
    }

    private Map.@Nullable Entry<NodeId, Long> nodeWithMostOf(WorkItem work) {
        Map<NodeId, Long> bytes = new LinkedHashMap<>();
        addBytes(work.arguments, bytes);
        bytes.keySet().removeIf(node -> !peers.couldRun(work.shape(), node));
        return bytes.isEmpty() ? null : Collections.max(bytes.entrySet(), Map.Entry.comparingByValue());
    }

    private void addBytes(List<RefEntry> entries, Map<NodeId, Long> bytes) {
        for (RefEntry entry : entries) {
            if (entry.parts != null) {
                addBytes(entry.parts, bytes);
            } else if (entry.outcome instanceof Payload.Stored stored) {
                blobs.nodesOf(stored.blob()).forEach(node -> bytes.merge(node, stored.size(), Long::sum));
            }
        }
    }

    void granted(NodeId node, ToJob.Leased leased) {
        LeasePool pool = of(leased.shape());
        JobLease lease = leases.add(leased.lease(), node, leased.worker(), pool);
        // Kept, it would count as demand: if its JVM cannot start, it would be granted again and again.
        lease.recalled = pool.wanted() == 0;
        pool.leases.add(lease);
        pool.declarations = 0;
        refill(lease);
    }

    /**
     * A child has finished in its parent's worker. If it needs more than CPUs, which are all that its parent lends, its lease
     * goes to that worker for a while, so that the next children can stay there.
     */
    void offerAsSpare(JobLease lease, JobTask child) {
        LeasePool pool = requireNonNull(lease.pool);
        if (child.parent != null
                && child.parent.state instanceof Attempt parent
                && pool.equals(parent.lease.pool)
                && pool.shape.resources().units().size() > 1
                && pool.backlog.size() == 0
                && parent.lease.nests
                && !parent.nested
                && !parent.lease.hasSpare
                && parent.lease.worker.equals(lease.worker)
                && pool.idle.remove(lease)) {
            lease.spareOf = parent.lease;
            parent.lease.hasSpare = true;
            peers.tell(lease.worker, new ToProcess.Spare(parent.lease.id, lease.id));
        }
    }

    /** Work has left a lease, or the lease is new. */
    void refill(JobLease lease) {
        LeasePool pool = requireNonNull(lease.pool);
        lease.progressMs = loop.nowMs;
        if (lease.attempts.isEmpty()) {
            lease.stalled = false;
            lease.blocked = false;
            if (lease.recalled || lease.worker.ending || lease.worker.retired) {
                leases.release(lease);
                return;
            }
            pool.idle.add(lease);
        }
        if (!pool.shape.actor()
                && (progressed.isEmpty() || !progressed.getLast().equals(lease))) {
            progressed.add(lease);
        }
        pool.markDirty();
    }

    void sendGathered() {
        for (LeasePool pool : backlogged) {
            if (pool.hasLastBatch() && !pool.leases.isEmpty()) {
                progressed.add(pool.leases.iterator().next());
                pool.markDirty();
            }
        }
    }

    void flush() {
        boolean changed = !dirty.isEmpty();
        while (!dirty.isEmpty()) {
            List<LeasePool> round = List.copyOf(dirty);
            dirty.clear();
            for (LeasePool pool : round) {
                pool.dirty = false;
                fillIdle(pool);
                if (pool.hasFullBatch() && !pool.leases.isEmpty()) {
                    progressed.add(pool.leases.iterator().next());
                }
            }
            // Only a report or a full batch deepens a pipeline. What is submitted meanwhile gathers here, and leaves in
            // one batch.
            progressed.forEach(this::fillPipeline);
            progressed.clear();
            for (LeasePool pool : round) {
                if (!pool.idle.isEmpty()) {
                    lingering.add(pool);
                }
                if (pool.backlog.size() > 0) {
                    backlogged.add(pool);
                }
                if (pool.demandIsUrgent(loop.nowMs)) {
                    leases.declareDemand(pool);
                }
            }
            refs.finishEvent();
        }
        if (changed && pools.size() > 1) {
            yieldToOtherShapes();
        }
    }

    /** The lease used last goes first, so that those that are not needed can expire. */
    private void fillIdle(LeasePool pool) {
        while (pool.backlog.size() > 0 && !pool.idle.isEmpty()) {
            if (!fill(pool, pool.idle.getLast())) {
                // What is left waits for certain nodes.
                for (JobLease lease : List.copyOf(pool.idle.reversed())) {
                    if (pool.backlog.size() > 0) {
                        fill(pool, lease);
                    }
                }
                return;
            }
        }
    }

    /** Returns whether the lease is no longer idle. */
    private boolean fill(LeasePool pool, JobLease lease) {
        if (pool.shape.group() != null && !pool.shape.actor() && peers.draining.contains(lease.node)) {
            // A draining node takes one child at a time for the parents that wait there, and no new parent.
            pool.backlog.prune();
            if (pool.backlog.depth() == 0) {
                pool.awaited = false;
                leases.release(lease);
            }
            lease.recalled = true;
        }
        while (pool.idle.contains(lease)) {
            WorkItem work = pool.backlog.take(lease.node, loop.nowMs);
            if (work == null) {
                return false;
            }
            lease.progressMs = loop.nowMs;
            if (start.test(work, lease)) {
                pool.idle.remove(lease);
            }
        }
        return true;
    }

    private void fillPipeline(JobLease lease) {
        LeasePool pool = requireNonNull(lease.pool);
        if (lease.attempts.isEmpty()
                // Refilling by halves wakes the worker less often.
                || 2 * lease.attempts.size() > pool.pipelineDepth()
                || lease.stalled
                || lease.blocked
                || lease.recalled
                || lease.worker.ending
                || lease.worker.lost) {
            return;
        }
        int share = Math.max(pool.leastShare(), Math.ceilDiv(pool.backlog.size(), pool.leases.size()));
        for (int room = Math.min(share, pool.pipelineDepth() - lease.attempts.size()); room > 0; room--) {
            WorkItem work = pool.backlog.takeIf(next -> ((JobTask) next).isPipelined());
            if (work == null) {
                break;
            }
            var _ = start.test(work, lease);
        }
    }

    /** A lease that lingers must not keep the job's own work of another shape waiting. */
    private void yieldToOtherShapes() {
        lingering.removeIf(pool -> pool.idle.isEmpty());
        if (!lingering.isEmpty() && anyStarved()) {
            for (LeasePool pool : lingering) {
                if (pool.backlog.size() == 0) {
                    List.copyOf(pool.idle).forEach(leases::release);
                }
            }
        }
    }

    private static boolean isStarved(LeasePool pool) {
        return pool.backlog.size() > 0
                && pool.idle.isEmpty()
                && !pool.shape.resources().units().isEmpty();
    }

    boolean anyStarved() {
        for (Iterator<LeasePool> each = backlogged.iterator(); each.hasNext(); ) {
            LeasePool pool = each.next();
            if (isStarved(pool)) {
                return true;
            }
            if (pool.backlog.size() == 0) {
                each.remove();
            }
        }
        return false;
    }

    /** Tells a new ledger everything. */
    void resend() {
        for (LeasePool pool : pools.values()) {
            pool.changed();
            pool.declared = pool.demand(loop.nowMs);
            peers.tellLedger(pool.declared);
        }
    }

    void failUnfit(ToJob.Unfit unfit, BiConsumer<WorkItem, Failure> fail) {
        LeasePool pool = pools.get(unfit.shape());
        if (pool == null) {
            return;
        }
        for (WorkItem work : pool.backlog.takeAll()) {
            fail.accept(
                    work, new Failure(Failure.Kind.UNSCHEDULABLE, work.describe() + " cannot run: " + unfit.reason()));
        }
        // Even if nothing was left to fail: the ledger answers each demand once, so the next must differ from this one.
        leases.declareDemand(pool);
    }

    @Nullable
    LeasePool find(Shape shape) {
        return pools.get(shape);
    }

    void tick() {
        for (LeasePool pool : List.copyOf(watched)) {
            if (pool.backlog.size() == 0) {
                while (!pool.idle.isEmpty() && loop.nowMs - pool.idle.getFirst().progressMs >= LINGER_MS) {
                    leases.release(pool.idle.getFirst());
                }
            } else if (!pool.idle.isEmpty()) {
                pool.markDirty();
            }
            if (!pool.isRestless(loop.nowMs)) {
                leases.declareDemand(pool);
            }
            if (pool.wanted() == 0 && !pool.dirty) {
                forget(pool);
                pool.watched = false;
            } else {
                pool.watched = !pool.isSteady();
            }
        }
        watched.removeIf(pool -> !pool.watched);
    }

    boolean busy() {
        for (int i = 0; i < watched.size(); i++) {
            if (!watched.get(i).isSteady()) {
                return true;
            }
        }
        return false;
    }
}
