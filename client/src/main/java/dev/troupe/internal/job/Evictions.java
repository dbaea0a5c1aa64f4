package dev.troupe.internal.job;

import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.WorkerId;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The job's part in taking its work off a lease that a drain, or another placement group, needs. */
final class Evictions {
    private final Job job;

    /** Actors whose move must wait, and is considered again at each tick. */
    private final Set<Actor> postponed = new LinkedHashSet<>();

    Evictions(Job job) {
        this.job = job;
    }

    /** Empties a lease where that loses nothing. A blocked task may be waiting for a lost bundle, so it starts again. */
    void vacate(LeaseId id) {
        Lease lease = job.leases.find(id);
        if (lease == null) {
            return;
        }
        if (lease.actor != null) {
            lease.recalled = true;
            job.moves.consider(lease.actor);
            lease.recalled = false;
            return;
        }
        job.leases.recall(id);
        for (Attempt attempt : List.copyOf(lease.attempts.values())) {
            Task task = attempt.task;
            if (lease.blocked && attempt.isCurrent() && task.isRepeatable()) {
                job.story.note(task.id, Story.Step.RETRIED, "its group gives way to another");
                job.tasks.retried++;
                job.tasks.detach(task);
                job.leases.interrupt(attempt);
                job.tasks.cancelOrphans(task);
                job.tasks.queueWhenReady(task, true);
            }
        }
    }

    /** Returns whether an actor's move must wait: a task that calls it would keep its bundle from following it. */
    boolean postpones(Actor actor, Lease lease) {
        GroupAddress group = actor.shape().group();
        boolean waits = group != null
                && job.leases.all().stream()
                        .anyMatch(other -> other.node.equals(lease.node)
                                && other.pool != null
                                && !other.pool.shape.actor()
                                && group.equals(other.pool.shape.group()));
        if (waits) {
            postponed.add(actor);
        }
        return waits;
    }

    void postpone(Actor actor) {
        postponed.add(actor);
    }

    void tick() {
        if (!postponed.isEmpty()) {
            List<Actor> actors = List.copyOf(postponed);
            postponed.clear();
            actors.stream()
                    .filter(actor -> actor.death == null && actor.lease != null)
                    .forEach(job.moves::consider);
        }
    }

    boolean busy() {
        return !postponed.isEmpty();
    }

    /** Tells the ledger the names of what the deadline of a drain has killed with a worker. */
    void evicted(WorkerId worker, NodeId node) {
        job.peers.worker(worker, node).leases.stream()
                .filter(lease -> lease.pool != null)
                .forEach(lease -> report(node, lease));
    }

    /** The deadline has passed on the node of a detached actor's job, which ends the actor wherever it runs. */
    void overdue(NodeId node) {
        for (Actor actor : job.actors.all()) {
            if (!actor.foreign && actor.options.detached() && actor.lease != null) {
                report(node, actor.lease);
            }
        }
    }

    private void report(NodeId node, Lease lease) {
        Work work = lease.actor != null
                ? (lease.actor.death == null ? lease.actor : null)
                : lease.attempts.values().stream()
                        .filter(Attempt::isCurrent)
                        .map(attempt -> attempt.task)
                        .findFirst()
                        .orElse(null);
        // The node's own words for a rank are better than those of the actor that stands for it.
        if (work == null || !work.shape().profile().process()) {
            String what = work == null ? "" : work.label() + " of job " + job.settings.id();
            job.endpoint.tellLedger(new ToLedger.Killed(node, lease.id.toString(), what));
        }
    }
}
