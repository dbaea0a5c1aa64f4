package dev.troupe.internal.job;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Finds out whether anything in the job can still end by itself, and ends the wait of tasks that blocked ones shut out. */
final class DeadlockDetector {
    /** How long nothing must have happened. It covers reports that are on their way. */
    static final long PATIENCE_MS = 3000;

    private final EventLoop loop;
    private final RefGraph refs;
    private final JobLeases leases;
    private final LeaseScheduler scheduler;
    private final HistoryReporter history;
    private final TaskLifecycle tasks;
    private final ForeignActors foreignActors;

    /** Whether anything waits for what takes no lease of the job's. */
    private final BooleanSupplier waitsOutside;

    private final JobGroups groups;
    private long changes = -1;
    private long quietSinceMs;

    DeadlockDetector(
            EventLoop loop,
            RefGraph refs,
            JobLeases leases,
            LeaseScheduler scheduler,
            HistoryReporter history,
            TaskLifecycle tasks,
            ForeignActors foreignActors,
            BooleanSupplier waitsOutside,
            JobGroups groups) {
        this.waitsOutside = waitsOutside;
        this.loop = loop;
        this.refs = refs;
        this.leases = leases;
        this.scheduler = scheduler;
        this.history = history;
        this.tasks = tasks;
        this.foreignActors = foreignActors;
        this.groups = groups;
    }

    /**
     * Returns whether some work runs, or waits for resources or for another job.
     *
     * @param held tasks, calls and constructors that are known to wait for the job
     */
    boolean mayProgress(Set<RefId> held) {
        return groups.anyAwaited()
                || waitsOutside.getAsBoolean()
                || tasks.durable().awaitsKeeper()
                || history.hearsOfUnseenRuns()
                || leases.all().stream().anyMatch(lease -> isRunning(lease, held))
                || scheduler.all().stream()
                        .anyMatch(pool -> pool.backlog.size() > 0 && loop.nowMs >= pool.crowdedUntilMs)
                || foreignActors.all().stream().anyMatch(actor -> actor.unfinishedCalls > 0);
    }

    /** An actor without CPUs does not say when it waits, so a call that has unfinished children is taken to. */
    private static boolean isRunning(JobLease lease, Set<RefId> held) {
        if (lease.blocked) {
            return false;
        }
        if (lease.actor != null && !lease.actor.isAlive()) {
            return !held.contains(lease.actor.id);
        }
        return lease.inTurn()
                .limit(lease.width())
                .map(attempt -> attempt.task)
                .anyMatch(task -> !held.contains(task.id)
                        && (lease.actor == null || task.children == null || task.children.isEmpty()));
    }

    /** The nodes for a pool are full of blocked tasks. */
    void crowded(Shape shape) {
        LeasePool pool = scheduler.find(shape);
        if (pool == null) {
            return;
        }
        pool.crowdedUntilMs = loop.nowMs + PATIENCE_MS;
        long now = history.progress();
        if (now != changes || mayProgress(Set.of())) {
            changes = now;
            quietSinceMs = loop.nowMs;
        }
        if (loop.nowMs - quietSinceMs < PATIENCE_MS || pool.backlog.size() == 0) {
            return;
        }
        changes = -1;
        if (pool.declared.depth() == 0) {
            // Blocked tasks wait for these as parents do for children, so they get the room that is kept for children.
            pool.awaited = true;
            leases.declareDemand(pool);
            return;
        }
        pool.backlog.foremost().forEach(work -> failOutermost((JobTask) work));
    }

    /** The whole chain ends at once. An exception would take minutes to pass up through ten thousand tasks. */
    private void failOutermost(JobTask task) {
        if (!task.isUnfinished()) {
            return;
        }
        JobTask outermost = task;
        while (outermost.parent != null) {
            outermost = outermost.parent;
        }
        String subject = outermost.equals(task)
                ? task.describe() + " cannot run"
                : outermost.describe() + " cannot finish: " + task.describe() + " which is nested " + task.depth
                        + " deep, cannot run";
        tasks.cancelOrphans(outermost);
        tasks.fail(
                outermost,
                new Failure(
                        Failure.Kind.UNSCHEDULABLE,
                        subject + ", as each node for it has as many tasks as it may, all of them blocked;"
                                + " nest less deeply, or pass refs as arguments instead of waiting for them"));
        refs.finishEvent();
    }
}
