package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The leases that the job holds, with the attempts on them and their deadlines, until it releases each. */
final class JobLeases {
    /** How long a task may run before those that queue behind it are taken back. */
    static final long REVOKE_AFTER_MS = 20;

    /** How long interrupted work may go on before its worker is ended. */
    static final long INTERRUPT_PATIENCE_MS = 2000;

    private final EventLoop loop;
    private final JobPeers peers;
    private final Consumer<JobTask> onTimeout;
    private final Consumer<OwnActor> onWorkerRetired;
    private final Map<LeaseId, JobLease> table = new LinkedHashMap<>();
    private final Set<JobLease> pipelined = new LinkedHashSet<>();
    private final Set<JobLease> interrupted = new LinkedHashSet<>();
    private final Set<Attempt> timed = new LinkedHashSet<>();

    JobLeases(EventLoop loop, JobPeers peers, Consumer<JobTask> onTimeout, Consumer<OwnActor> onWorkerRetired) {
        this.loop = loop;
        this.peers = peers;
        this.onTimeout = onTimeout;
        this.onWorkerRetired = onWorkerRetired;
    }

    Collection<JobLease> all() {
        return table.values();
    }

    @Nullable
    JobLease find(LeaseId id) {
        return table.get(id);
    }

    JobLease add(LeaseId id, NodeId node, WorkerId worker, @Nullable LeasePool pool) {
        JobLease lease = new JobLease(id, node, peers.worker(worker, node), pool);
        table.put(lease.id, lease);
        lease.worker.leases.add(lease);
        return lease;
    }

    void recall(LeaseId id) {
        JobLease lease = table.get(id);
        if (lease == null || lease.actor != null || lease.spareOf != null) {
            return;
        }
        lease.recalled = true;
        if (lease.attempts.isEmpty()) {
            release(lease);
        } else {
            revokeQueued(lease);
        }
    }

    void release(JobLease lease) {
        remove(lease);
        // Said first, or the ledger would grant the same lease again.
        declareDemand(requireNonNull(lease.pool));
        peers.send(lease.node, new ToNode.Return(lease.id));
    }

    /** Tells the ledger how many leases of a shape the job could use, if that has changed. */
    void declareDemand(LeasePool pool) {
        pool.changed();
        ToLedger.Demand demand = pool.demand(loop.nowMs);
        if (!demand.equals(pool.declared)) {
            pool.declare(demand, loop.nowMs);
            peers.tellLedger(demand);
        }
    }

    void remove(JobLease lease) {
        table.remove(lease.id);
        lease.worker.leases.remove(lease);
        pipelined.remove(lease);
        interrupted.remove(lease);
        if (lease.pool != null) {
            lease.pool.leases.remove(lease);
            lease.pool.idle.remove(lease);
            lease.pool.markDirty();
        }
    }

    /** Notes an attempt that is being sent to a lease, or that its worker has {@code nested} there. */
    void begin(JobTask task, JobLease lease, boolean nested) {
        Attempt attempt = new Attempt(task, lease);
        attempt.nested = nested;
        lease.nested += nested ? 1 : 0;
        lease.stalled |= nested;
        task.state = attempt;
        task.attemptsMade++;
        lease.attempts.put(task.id, attempt);
        // The next task of a spread shape belongs on another node.
        lease.recalled |= lease.actor == null && task.shape().constraints().spread();
        if (lease.actor == null && lease.attempts.size() == 2 && !nested) {
            pipelined.add(lease);
        }
        if (task.options.timeoutMs() > 0) {
            attempt.unstartedSinceMs = loop.nowMs;
            if (lease.worker.frozen) {
                startClock(attempt, loop.nowMs);
            }
        }
    }

    Optional<Attempt> currentAttempt(LeaseId id, RefId task) {
        return Optional.ofNullable(table.get(id))
                .map(lease -> lease.attempts.get(task))
                .filter(Attempt::isCurrent);
    }

    void started(FromProcess.Started report) {
        currentAttempt(report.lease(), report.task()).ifPresent(attempt -> {
            attempt.unstartedSinceMs = null;
            startClock(attempt, loop.nowMs);
        });
    }

    /** A frozen worker starts nothing, so while it is frozen the timeouts of what waits for it run. */
    void frozen(JobProcess worker, boolean frozen) {
        worker.frozen = frozen;
        for (JobLease lease : worker.leases) {
            for (Attempt attempt : lease.attempts.values()) {
                if (frozen && attempt.unstartedSinceMs != null) {
                    startClock(attempt, Math.max(attempt.unstartedSinceMs, loop.nowMs - ToJob.Frozen.NOTICED_AFTER_MS));
                } else if (attempt.unstartedSinceMs != null) {
                    timed.remove(attempt);
                }
            }
        }
    }

    private void startClock(Attempt attempt, long sinceMs) {
        attempt.deadlineMs = sinceMs + attempt.task.options.timeoutMs();
        timed.add(attempt);
    }

    void stopClock(Attempt attempt) {
        timed.remove(attempt);
    }

    /** Takes an attempt off its lease, as its worker has said the last word on it. */
    @Nullable
    Attempt removeAttempt(JobLease lease, RefId task) {
        Attempt attempt = lease.attempts.remove(task);
        lease.nested -= attempt != null && attempt.nested ? 1 : 0;
        lease.deferred -= attempt != null && attempt.deferred ? 1 : 0;
        if (lease.patienceEndsMs != 0
                && lease.actor == null
                && lease.attempts.values().stream().allMatch(Attempt::isCurrent)) {
            lease.patienceEndsMs = 0;
            interrupted.remove(lease);
        }
        return attempt;
    }

    /** Stops an attempt whose report no longer counts. It keeps its lease until it has really ended. */
    void interrupt(Attempt attempt) {
        JobLease lease = attempt.lease;
        peers.tell(lease.worker, new ToProcess.Interrupt(lease.id, attempt.task.id));
        if (lease.actor == null) {
            revokeQueued(lease);
            expectToEnd(lease);
        }
    }

    void expectToEnd(JobLease lease) {
        if (interrupted.add(lease)) {
            lease.patienceEndsMs = loop.nowMs + INTERRUPT_PATIENCE_MS;
        }
    }

    private void revokeQueued(JobLease lease) {
        lease.stalled = true;
        if (pipelined.remove(lease) && lease.attempts.size() > 1) {
            peers.tell(lease.worker, new ToProcess.Revoke(lease.id));
        }
    }

    void tick() {
        timed.removeIf(attempt -> !attempt.isCurrent());
        for (Attempt attempt : List.copyOf(timed)) {
            if (attempt.isCurrent() && loop.nowMs >= attempt.deadlineMs) {
                onTimeout.accept(attempt.task);
            }
        }
        pipelined.removeIf(lease -> lease.attempts.size() < 2);
        for (JobLease lease : List.copyOf(pipelined)) {
            if (loop.nowMs - lease.progressMs >= REVOKE_AFTER_MS) {
                revokeQueued(lease);
            }
        }
        for (JobLease lease : List.copyOf(interrupted)) {
            JobProcess worker = lease.worker;
            if (loop.nowMs < lease.patienceEndsMs || worker.ending) {
                continue;
            }
            if (worker.leases.stream().allMatch(JobLeases::isExpendable)) {
                worker.ending = true;
                peers.send(lease.node, new ToNode.EndWorker(worker.id));
                releaseUnused(worker);
            } else if (lease.actor != null) {
                retireWorkerOf(lease);
            }
        }
    }

    /** Gives up on a killed actor whose neighbours live. Its JVM ends once they have moved or ended. */
    private void retireWorkerOf(JobLease lease) {
        JobProcess worker = lease.worker;
        worker.retired = true;
        peers.send(lease.node, new ToNode.RetireWorker(worker.id));
        release(lease);
        releaseUnused(worker);
        List.copyOf(worker.leases).forEach(each -> onWorkerRetired.accept((OwnActor) requireNonNull(each.actor)));
    }

    private void releaseUnused(JobProcess worker) {
        worker.leases.stream()
                .filter(each -> each.actor == null && each.spareOf == null && each.attempts.isEmpty())
                .toList()
                .forEach(this::release);
    }

    private static boolean isExpendable(JobLease lease) {
        return lease.actor == null
                ? lease.currentTasks().stream().allMatch(JobTask::isRepeatable)
                : lease.actor.isDead();
    }

    /** Returns whether a killed actor still has time to leave its JVM, and so still uses its resources. */
    boolean awaitsKilledActor() {
        return interrupted.stream().anyMatch(lease -> lease.actor != null && !lease.worker.ending);
    }

    boolean busy() {
        return !pipelined.isEmpty() || !interrupted.isEmpty() || !timed.isEmpty();
    }
}
