package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The life of the job's leases: their arrival, the reports from them, their return and their loss. */
final class Leases {
    /** How long a task may run before those that queue behind it are taken back. */
    static final long TAKE_BACK_MS = 20;

    /** How long interrupted work may go on before its worker is ended. */
    static final long INTERRUPT_PATIENCE_MS = 2000;

    private final Job job;
    private final Map<LeaseId, Lease> table = new LinkedHashMap<>();
    private final Set<Lease> pipelined = new LinkedHashSet<>();
    private final Set<Lease> interrupted = new LinkedHashSet<>();

    Leases(Job job) {
        this.job = job;
    }

    Collection<Lease> all() {
        return table.values();
    }

    @Nullable
    Lease find(LeaseId id) {
        return table.get(id);
    }

    void granted(NodeId node, ToJob.Leased leased) {
        Pool pool = job.pools.of(leased.shape());
        Lease lease = add(new Lease(leased.lease(), node, job.peers.worker(leased.worker(), node), pool));
        // Kept, it would count as demand: if its JVM cannot start, it would be granted again and again.
        lease.recalled = pool.wanted() == 0;
        pool.leases++;
        job.pools.vacated(lease);
    }

    Lease add(Lease lease) {
        table.put(lease.id, lease);
        lease.worker.leases.add(lease);
        return lease;
    }

    void recall(LeaseId id) {
        Lease lease = table.get(id);
        if (lease == null || lease.actor != null) {
            return;
        }
        lease.recalled = true;
        if (lease.attempts.isEmpty()) {
            giveBack(lease);
        } else {
            takeBack(lease);
        }
    }

    void giveBack(Lease lease) {
        remove(lease);
        // Said first, or the ledger would grant the same lease again.
        job.pools.declare(requireNonNull(lease.pool));
        job.endpoint.send(lease.node, new ToNode.Return(lease.id));
    }

    void remove(Lease lease) {
        table.remove(lease.id);
        lease.worker.leases.remove(lease);
        pipelined.remove(lease);
        interrupted.remove(lease);
        if (lease.pool != null) {
            lease.pool.leases--;
            lease.pool.idle.remove(lease);
            job.pools.touch(lease.pool);
        }
    }

    Attempt send(Task task, Lease lease, ToProcess.Work message) {
        Attempt attempt = new Attempt(task, lease);
        task.attempt = attempt;
        task.attemptsMade++;
        lease.attempts.put(task.id, attempt);
        // The next task of a spread shape belongs on another node.
        lease.recalled |= lease.actor == null && task.shape().constraints().spread();
        if (lease.actor == null && lease.attempts.size() == 2) {
            pipelined.add(lease);
        }
        job.chronicle.changed();
        job.story.note(task.id, Story.Step.SENT, lease.worker);
        job.peers.tell(lease.worker, message);
        return attempt;
    }

    /** Takes an attempt off its lease, as its worker has said the last word on it. */
    @Nullable
    Attempt settle(Lease lease, RefId task) {
        Attempt attempt = lease.attempts.remove(task);
        if (attempt == null) {
            return null;
        }
        if (lease.actor != null) {
            job.calls.vacated(lease.actor);
            return attempt;
        }
        if (lease.patienceEndsMs != 0 && lease.attempts.values().stream().allMatch(Attempt::isCurrent)) {
            lease.patienceEndsMs = 0;
            interrupted.remove(lease);
        }
        if (lease.pool != null) {
            job.pools.vacated(lease);
        }
        return attempt;
    }

    /** Stops an attempt whose report no longer counts. It keeps its lease until it has really ended. */
    void interrupt(Attempt attempt) {
        Lease lease = attempt.lease;
        job.peers.tell(lease.worker, new ToProcess.Interrupt(lease.id, attempt.task.id));
        if (lease.actor == null) {
            takeBack(lease);
            expectToEnd(lease);
        }
    }

    void expectToEnd(Lease lease) {
        if (interrupted.add(lease)) {
            lease.patienceEndsMs = job.nowMs + INTERRUPT_PATIENCE_MS;
        }
    }

    private void takeBack(Lease lease) {
        lease.stalled = true;
        if (pipelined.remove(lease) && lease.attempts.size() > 1) {
            job.peers.tell(lease.worker, new ToProcess.Revoke(lease.id));
        }
    }

    void tick() {
        pipelined.removeIf(lease -> lease.attempts.size() < 2);
        for (Lease lease : List.copyOf(pipelined)) {
            if (job.nowMs - lease.progressMs >= TAKE_BACK_MS) {
                takeBack(lease);
            }
        }
        for (Lease lease : List.copyOf(interrupted)) {
            Holder worker = lease.worker;
            if (job.nowMs < lease.patienceEndsMs || worker.ending) {
                continue;
            }
            if (worker.leases.stream().allMatch(Leases::isExpendable)) {
                worker.ending = true;
                job.endpoint.send(lease.node, new ToNode.EndWorker(worker.id));
                giveBackUnused(worker);
            } else if (lease.actor != null) {
                retireWorkerOf(lease);
            }
        }
    }

    /** Gives up on a killed actor whose neighbours live. Its JVM ends once they have moved or ended. */
    private void retireWorkerOf(Lease lease) {
        Holder worker = lease.worker;
        worker.retired = true;
        job.endpoint.send(lease.node, new ToNode.RetireWorker(worker.id));
        giveBack(lease);
        giveBackUnused(worker);
        List.copyOf(worker.leases).forEach(each -> job.moves.consider(requireNonNull(each.actor)));
    }

    private void giveBackUnused(Holder worker) {
        worker.leases.stream()
                .filter(each -> each.actor == null && each.attempts.isEmpty())
                .toList()
                .forEach(this::giveBack);
    }

    private static boolean isExpendable(Lease lease) {
        if (lease.actor != null) {
            return lease.actor.death != null;
        }
        return lease.attempts.values().stream()
                .allMatch(attempt -> !attempt.isCurrent() || attempt.task.isRepeatable());
    }

    boolean busy() {
        return !pipelined.isEmpty() || !interrupted.isEmpty();
    }

    void workerLost(WorkerId id, String cause, ToJob.Loss loss) {
        Holder worker = job.peers.remove(id);
        if (worker == null) {
            return;
        }
        worker.lost = true;
        List<Lease> lost = List.copyOf(worker.leases);
        lost.forEach(this::remove);
        job.entries.releaseAll(worker);
        job.blobs.writerLost(id);
        job.inquiries.workerLost(worker);
        job.groups.workerLost(worker);
        boolean crashed = loss == ToJob.Loss.CRASHED && !worker.ending;
        lost.forEach(lease -> job.trials.leaseLost(lease, crashed));
        job.tasks.attemptsLost(
                lost.stream().filter(lease -> lease.actor == null).toList(), cause, crashed);
        Set<Actor> spared = new HashSet<>(crashed ? Blame.spare(lost) : List.of());
        for (Lease lease : lost) {
            if (lease.actor != null) {
                job.actors.processLost(lease.actor, lease, cause, loss, spared.contains(lease.actor));
            }
        }
    }
}
