package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Matches waiting work to leases, and tells the ledger how many more the job could use. */
final class Pools {
    /** How long an unused lease is kept, so that a loop of single tasks does not ask the ledger for each. */
    static final long LINGER_MS = 50;

    /** Arguments of this many bytes on one node make a task wait for that node, for about as long as a fetch takes. */
    private static final long NEAR_BYTES = 1 << 20;

    private static final long FETCH_BYTES_PER_MS = 500_000;
    private static final long LEAST_PATIENCE_MS = 100;

    private final Job job;
    private final Map<Shape, Pool> pools = new LinkedHashMap<>();
    private final Deque<Pool> dirty = new ArrayDeque<>();

    /** The pools that have changed since a tick found them settled. A job may have thousands that only wait. */
    private final List<Pool> watched = new ArrayList<>();

    /** At least those that have an idle lease. */
    private final Set<Pool> lingering = new LinkedHashSet<>();

    private final List<Lease> progressed = new ArrayList<>();
    private @Nullable Shape lastShape;
    private @Nullable Pool lastPool;

    Pools(Job job) {
        this.job = job;
    }

    @SuppressWarnings("ReferenceEquality") // A builder sends the same instance each time, which saves hashing it.
    Pool of(Shape shape) {
        if (lastPool == null || shape != lastShape) {
            lastPool = pools.computeIfAbsent(shape, _ -> new Pool(shape, watched::add));
            lastShape = shape;
        }
        return lastPool;
    }

    Collection<Pool> all() {
        return pools.values();
    }

    /** Queues work whose arguments are ready. Work that has been sent before goes first. */
    void enqueue(Work work, boolean first) {
        if (job.groups.refuses(work)) {
            return;
        }
        Pool pool = of(work.shape());
        if (pool.wanted() == pool.idle.size()) {
            pool.progressMs = job.nowMs;
        }
        Map.Entry<NodeId, Long> near = work.arguments.isEmpty() ? null : nodeWithMostOf(work);
        if (near == null || near.getValue() < NEAR_BYTES) {
            pool.backlog.add(work, first);
        } else {
            pool.backlog.addNear(
                    work, near.getKey(), job.nowMs + LEAST_PATIENCE_MS + near.getValue() / FETCH_BYTES_PER_MS);
        }
        touch(pool);
    }

    private Map.@Nullable Entry<NodeId, Long> nodeWithMostOf(Work work) {
        Map<NodeId, Long> bytes = new LinkedHashMap<>();
        addBytes(work.arguments, bytes);
        bytes.keySet().removeIf(node -> !job.peers.couldRun(work.shape(), node));
        return bytes.isEmpty() ? null : Collections.max(bytes.entrySet(), Map.Entry.comparingByValue());
    }

    private void addBytes(List<Entry> entries, Map<NodeId, Long> bytes) {
        for (Entry entry : entries) {
            if (entry.parts != null) {
                addBytes(entry.parts, bytes);
            } else if (entry.outcome instanceof Payload.Stored stored) {
                job.blobs.nodesOf(stored.blob()).forEach(node -> bytes.merge(node, stored.size(), Long::sum));
            }
        }
    }

    void touch(Pool pool) {
        pool.changed();
        if (!pool.dirty) {
            pool.dirty = true;
            dirty.add(pool);
        }
    }

    /** Work has left a lease, or the lease is new. */
    void vacated(Lease lease) {
        Pool pool = requireNonNull(lease.pool);
        lease.progressMs = job.nowMs;
        if (lease.attempts.isEmpty()) {
            lease.stalled = false;
            lease.blocked = false;
            if (lease.recalled || lease.worker.ending || lease.worker.retired) {
                job.leases.giveBack(lease);
                return;
            }
            pool.idle.add(lease);
        }
        if (!pool.shape.actor()
                && (progressed.isEmpty() || !progressed.getLast().equals(lease))) {
            progressed.add(lease);
        }
        touch(pool);
    }

    void flush() {
        boolean changed = !dirty.isEmpty();
        while (!dirty.isEmpty()) {
            List<Pool> round = List.copyOf(dirty);
            dirty.clear();
            for (Pool pool : round) {
                pool.dirty = false;
                fillIdle(pool);
            }
            // Only a report deepens a pipeline. What is submitted meanwhile gathers here, and leaves in one batch.
            progressed.forEach(this::deepen);
            progressed.clear();
            for (Pool pool : round) {
                if (!pool.idle.isEmpty()) {
                    lingering.add(pool);
                }
                if (pool.demandIsUrgent()) {
                    declare(pool);
                }
            }
            job.settle();
        }
        if (changed && pools.size() > 1) {
            yieldToOtherShapes();
        }
    }

    private void fillIdle(Pool pool) {
        if (pool.backlog.size() == 0 || pool.idle.isEmpty()) {
            return;
        }
        // The lease used last goes first, so that those that are not needed can expire.
        for (Lease lease : List.copyOf(pool.idle.reversed())) {
            if (pool.shape.group() != null && !pool.shape.actor() && job.moves.isDraining(lease.node)) {
                // A draining node takes one child at a time for the parents that wait there, and no new parent.
                pool.backlog.prune();
                if (pool.backlog.depth() == 0) {
                    pool.awaited = false;
                    job.leases.giveBack(lease);
                }
                lease.recalled = true;
            }
            while (pool.idle.contains(lease)) {
                Work work = pool.backlog.take(lease.node, job.nowMs);
                if (work == null) {
                    break;
                }
                lease.progressMs = job.nowMs;
                if (start(work, lease)) {
                    pool.idle.remove(lease);
                }
            }
            if (pool.backlog.size() == 0) {
                return;
            }
        }
    }

    private boolean start(Work work, Lease lease) {
        return switch (work) {
            case Task task -> job.tasks.send(task, lease);
            case Actor actor -> job.actors.construct(actor, lease);
        };
    }

    private void deepen(Lease lease) {
        Pool pool = requireNonNull(lease.pool);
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
        int share = Math.ceilDiv(pool.backlog.size(), pool.leases);
        for (int room = Math.min(share, pool.pipelineDepth() - lease.attempts.size()); room > 0; room--) {
            Work work = pool.backlog.takeIf(next -> ((Task) next).isPipelined());
            if (work == null) {
                break;
            }
            start(work, lease);
        }
    }

    /** A lease that lingers must not keep the job's own work of another shape waiting. */
    private void yieldToOtherShapes() {
        lingering.removeIf(pool -> pool.idle.isEmpty());
        if (!lingering.isEmpty() && anyStarved()) {
            for (Pool pool : lingering) {
                if (pool.backlog.size() == 0) {
                    List.copyOf(pool.idle).forEach(job.leases::giveBack);
                }
            }
        }
    }

    private static boolean isStarved(Pool pool) {
        return pool.backlog.size() > 0
                && pool.idle.isEmpty()
                && !pool.shape.resources().units().isEmpty();
    }

    boolean anyStarved() {
        return pools.values().stream().anyMatch(Pools::isStarved);
    }

    void declare(Pool pool) {
        pool.changed();
        ToLedger.Demand demand = pool.demand(job.nowMs);
        if (!demand.equals(pool.declared)) {
            pool.declared = demand;
            job.endpoint.tellLedger(demand);
        }
    }

    /** Tells a new ledger everything. */
    void declareAll() {
        for (Pool pool : pools.values()) {
            pool.changed();
            pool.declared = pool.demand(job.nowMs);
            job.endpoint.tellLedger(pool.declared);
        }
    }

    void unfit(ToJob.Unfit unfit) {
        Pool pool = pools.get(unfit.shape());
        if (pool == null) {
            return;
        }
        for (Work work : pool.backlog.takeAll()) {
            Failure failure =
                    new Failure(Failure.Kind.UNSCHEDULABLE, work.describe() + " cannot run: " + unfit.reason());
            switch (work) {
                case Task task -> job.tasks.fail(task, failure);
                case Actor actor -> job.actors.end(actor, failure, false);
            }
        }
        // Even if nothing was left to fail: the ledger answers each demand once, so the next must differ from this one.
        declare(pool);
    }

    void crowded(Shape shape) {
        Pool pool = pools.get(shape);
        if (pool != null) {
            job.deadlocks.crowded(pool);
        }
    }

    void tick() {
        for (Pool pool : List.copyOf(watched)) {
            if (pool.backlog.size() == 0) {
                while (!pool.idle.isEmpty() && job.nowMs - pool.idle.getFirst().progressMs >= LINGER_MS) {
                    job.leases.giveBack(pool.idle.getFirst());
                }
            } else if (!pool.idle.isEmpty()) {
                touch(pool);
            }
            declare(pool);
            if (pool.wanted() == 0 && !pool.dirty) {
                pools.remove(pool.shape, pool);
                lingering.remove(pool);
                lastPool = null;
                pool.watched = false;
            } else {
                pool.watched = !pool.isSettled();
            }
        }
        watched.removeIf(pool -> !pool.watched);
    }

    boolean busy() {
        for (int i = 0; i < watched.size(); i++) {
            if (!watched.get(i).isSettled()) {
                return true;
            }
        }
        return false;
    }
}
