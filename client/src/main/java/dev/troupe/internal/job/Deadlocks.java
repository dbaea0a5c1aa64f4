package dev.troupe.internal.job;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.RefId;
import java.util.Set;

/** Finds out whether anything in the job can still end by itself, and ends the wait of tasks that blocked ones shut out. */
final class Deadlocks {
    /** How long nothing must have happened. It covers reports that are on their way. */
    static final long PATIENCE_MS = 3000;

    private final Job job;
    private long changes = -1;
    private long quietSinceMs;

    Deadlocks(Job job) {
        this.job = job;
    }

    /**
     * Returns whether some work runs, or waits for resources or for another job.
     *
     * @param held tasks, calls and constructors that are known to wait for the job
     */
    boolean mayProgress(Set<RefId> held) {
        return job.groups.anyAwaited()
                || job.leases.all().stream().anyMatch(lease -> isRunning(lease, held))
                || job.pools.all().stream()
                        .anyMatch(pool -> pool.backlog.size() > 0 && job.nowMs >= pool.crowdedUntilMs)
                || job.actors.all().stream().anyMatch(actor -> actor.foreign && actor.unfinishedCalls > 0);
    }

    /** An actor without CPUs does not say when it waits, so a call that has unfinished children is taken to. */
    private static boolean isRunning(Lease lease, Set<RefId> held) {
        if (lease.blocked) {
            return false;
        }
        if (lease.actor != null && !lease.actor.alive) {
            return !held.contains(lease.actor.id);
        }
        return lease.attempts.values().stream()
                .limit(lease.width())
                .map(attempt -> attempt.task)
                .anyMatch(task -> !held.contains(task.id)
                        && (lease.actor == null || task.children == null || task.children.isEmpty()));
    }

    /** The nodes for a pool are full of blocked tasks. */
    void crowded(Pool pool) {
        pool.crowdedUntilMs = job.nowMs + PATIENCE_MS;
        long now = job.tasks.submitted + job.tasks.succeeded + job.tasks.failed + job.tasks.retried;
        if (now != changes || mayProgress(Set.of())) {
            changes = now;
            quietSinceMs = job.nowMs;
        }
        if (job.nowMs - quietSinceMs < PATIENCE_MS || pool.backlog.size() == 0) {
            return;
        }
        changes = -1;
        if (pool.declared.depth() == 0) {
            // Blocked tasks wait for these as parents do for children, so they get the room that is kept for children.
            pool.awaited = true;
            job.pools.declare(pool);
            return;
        }
        pool.backlog.foremost().forEach(work -> failOutermost((Task) work));
    }

    /** The whole chain ends at once. An exception would take minutes to pass up through ten thousand tasks. */
    private void failOutermost(Task task) {
        if (!task.isUnfinished()) {
            return;
        }
        Task outermost = task;
        while (outermost.parent != null) {
            outermost = outermost.parent;
        }
        String subject = outermost.equals(task)
                ? task.describe() + " cannot run"
                : outermost.describe() + " cannot finish: " + task.describe() + " which is nested " + task.depth
                        + " deep, cannot run";
        job.tasks.cancelOrphans(outermost);
        job.tasks.fail(
                outermost,
                new Failure(
                        Failure.Kind.UNSCHEDULABLE,
                        subject + ", as each node for it has as many tasks as it may, all of them blocked;"
                                + " nest less deeply, or pass refs as arguments instead of waiting for them"));
        job.settle();
    }
}
