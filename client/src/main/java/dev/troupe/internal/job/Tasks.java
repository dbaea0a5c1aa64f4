package dev.troupe.internal.job;

import dev.troupe.TaskTimeoutException;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Heritage;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The life of a task: its wait for arguments, its attempts, who is blamed for a crash, and its one outcome. */
final class Tasks {
    /** Losses that are nobody's fault are free, up to this many: a task that kills every node it meets must end too. */
    static final int MOST_UNCHARGED_LOSSES = 100;

    private final Job job;
    private final Set<Attempt> timed = new LinkedHashSet<>();
    long submitted;
    long succeeded;
    long failed;
    long retried;

    Tasks(Job job) {
        this.job = job;
    }

    void submit(Holder from, FromProcess.Submit submit) {
        Task task = create(from, submit.id(), submit.invocation(), submit.results(), submit.options(), null);
        task.after = job.entries.pinAll(submit.after());
        AttemptId by = submit.parent();
        job.backPressure.submitted(task, from, by);
        if (by != null) {
            task.depth = 1;
            Task parent = unfinished(by.work());
            if (parent != null
                    && parent.attempt != null
                    && (parent.target != null || parent.attemptsMade == by.number() + 1)) {
                task.parent = parent;
                task.depth = parent.depth + 1;
                if (parent.children == null) {
                    parent.children = new LinkedHashSet<>();
                }
                parent.children.add(task);
            } else if (from.leases.stream().anyMatch(lease -> isAbandoned(lease.attempts.get(by.work())))) {
                fail(task, new Failure(Failure.Kind.CANCELLED, task.describe() + " was cancelled with its parent"));
                return;
            }
        }
        queueWhenReady(task, false);
    }

    private static boolean isAbandoned(@Nullable Attempt attempt) {
        return attempt != null && !attempt.isCurrent();
    }

    Task create(Holder from, RefId id, Invocation invocation, int count, TaskOptions options, @Nullable Actor target) {
        Entry[] results = new Entry[count];
        for (int i = 0; i < count; i++) {
            results[i] = job.entries.create(id.plus(i), from, "");
            results[i].submitter = from;
        }
        submitted++;
        job.story.note(id, Story.Step.SUBMITTED, invocation.site());
        Task task = new Task(id, invocation, options, List.of(results), target, job.entries);
        task.readyMs = job.nowMs;
        job.chronicle.submitted(task);
        return task;
    }

    @Nullable
    Task unfinished(RefId result) {
        Entry entry = job.entries.find(result);
        return entry != null && entry.producer != null && entry.producer.isUnfinished() ? entry.producer : null;
    }

    void queueWhenReady(Task task, boolean first) {
        if (Entries.haveValues(task.arguments) && Entries.haveValues(task.after)) {
            ready(task, first);
            return;
        }
        List<Entry> awaited = task.after.isEmpty()
                ? task.arguments
                : Stream.concat(task.arguments.stream(), task.after.stream()).toList();

        task.waiter = new Waiter(awaited, failure -> {
            task.waiter = null;
            if (failure == null) {
                ready(task, first);
            } else {
                fail(task, failure);
            }
        });
        job.entries.await(task.waiter);
    }

    private void ready(Task task, boolean first) {
        task.readyMs = job.nowMs;
        if (!job.caching.looksUp(task)) {
            job.pools.enqueue(task, first);
        }
    }

    /** Sends a task to a lease. Returns false, and lets it wait again, if it has lost an argument meanwhile. */
    boolean send(Task task, Lease lease) {
        if (!Entries.haveValues(task.arguments) || Caching.isOutdated(task)) {
            queueWhenReady(task, true);
            return false;
        }
        lease.stalled |= !task.isPipelined();
        if (lease.retriable != task.isRepeatable()) {
            lease.retriable = task.isRepeatable();
            job.endpoint.send(lease.node, new ToNode.Retriable(lease.id, lease.retriable));
        }
        Invocation invocation = task.invocation;
        Attempt attempt = job.leases.send(
                task,
                lease,
                new ToProcess.Run(
                        lease.id,
                        task.id,
                        invocation.function(),
                        task.handOver(job.entries, lease.worker),
                        invocation.form(),
                        task.results.size(),
                        task.attemptsMade,
                        task.options.timeoutMs() > 0,
                        task.cacheEntry != null,
                        Heritage.of(task.options.shape(), task.priority())));
        if (task.options.timeoutMs() > 0) {
            attempt.unstartedSinceMs = job.nowMs;
            if (lease.worker.frozen) {
                startClock(attempt, job.nowMs);
            }
        }
        return true;
    }

    void started(Attempt attempt) {
        attempt.unstartedSinceMs = null;
        startClock(attempt, job.nowMs);
    }

    /** A frozen worker starts nothing, so while it is frozen the timeouts of what waits for it run. */
    void frozen(Holder worker, boolean frozen) {
        worker.frozen = frozen;
        for (Lease lease : worker.leases) {
            for (Attempt attempt : lease.attempts.values()) {
                if (frozen && attempt.unstartedSinceMs != null) {
                    startClock(attempt, Math.max(attempt.unstartedSinceMs, job.nowMs - ToJob.Frozen.NOTICED_AFTER_MS));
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

    void finished(Attempt attempt, List<Outcome> outcomes) {
        Task task = attempt.task;
        if (!attempt.isCurrent()) {
            outcomes.forEach(job.blobs::discard);
            return;
        }
        detach(task);
        if (!(outcomes.getFirst() instanceof Failure failure)) {
            finish(task, outcomes);
            return;
        }
        String where = " on node " + job.peers.nameOf(attempt.lease.node);
        boolean own = failure.kind() != Failure.Kind.OBJECT_LOST;
        Failure named = own
                ? new Failure(
                        failure.kind(), task.describe() + " failed" + where + ": " + failure.message(), failure.cause())
                : failure;
        retryOrFail(
                task,
                named,
                failure.cause() == null ? List.of() : failure.cause().types());
    }

    private void retryOrFail(Task task, Failure failure, List<String> types) {
        if (task.retriesUsed < task.options.retries()
                && (failure.kind() == Failure.Kind.COMMAND_OUT_OF_MEMORY
                        || !Collections.disjoint(types, task.options.retryOn()))) {
            task.retriesUsed++;
            retry(task, failure.message());
        } else {
            fail(task, failure);
        }
    }

    /** Tries a task again for free, as its failure may be its JVM's. In a new JVM a failure of its own stands. */
    void spoiled(Lease lease, RefId id) {
        Attempt attempt = lease.attempts.get(id);
        if (attempt != null
                && attempt.isCurrent()
                && attempt.task.isRepeatable()
                && attempt.task.unchargedLosses++ < MOST_UNCHARGED_LOSSES) {
            detach(attempt.task);
            retry(attempt.task, "an interrupt may have broken a class in its worker");
        }
    }

    void bounced(Attempt attempt) {
        if (attempt.isCurrent()) {
            Task task = attempt.task;
            detach(task);
            task.attemptsMade--;
            job.story.note(task.id, Story.Step.BOUNCED, null);
            queueWhenReady(task, true);
        }
    }

    private void retry(Task task, String why) {
        retried++;
        job.story.note(task.id, Story.Step.RETRIED, why);
        cancelOrphans(task);
        queueWhenReady(task, true);
    }

    /** Runs a finished task again, to replace a lost result. Its inputs are pinned anew. */
    void runAgain(Task task) {
        job.story.note(task.id, Story.Step.REBUILDING, null);
        task.setUnfinished(true);
        task.rebuilding = true;
        task.retriesUsed = 0;
        task.unchargedLosses = 0;
        queueWhenReady(task, true);
    }

    /**
     * Decides the fate of the tasks that were on a lost worker. Only a crash of a JVM that ran nothing else is charged.
     * When a shared one crashes, what may have been running is tried again in isolation.
     */
    void attemptsLost(List<Lease> leases, String cause, boolean crashed) {
        Map<Task, Attempt> lost = new LinkedHashMap<>();
        for (Lease lease : leases) {
            lease.attempts.values().stream()
                    .filter(Attempt::isCurrent)
                    .forEach(attempt -> lost.put(attempt.task, attempt));
        }
        Set<Task> alone = lost.keySet().stream()
                .filter(task -> task.shape().profile().isolated())
                .collect(Collectors.toSet());
        for (Attempt attempt : lost.values()) {
            if (crashed && (!attempt.lease.blocked || attempt.task.unchargedLosses >= MOST_UNCHARGED_LOSSES / 10)) {
                // Its ancestors go too. Back in the shared JVM they would start the guilty child anew, and die with it.
                for (Task task = attempt.task; task != null; task = task.parent) {
                    task.suspect |= lost.containsKey(task);
                }
            }
        }
        lost.keySet().forEach(this::detach);
        for (Task task : List.copyOf(lost.keySet()).reversed()) {
            boolean charged = crashed && alone.contains(task);
            if (!task.isUnfinished()) {
                continue;
            }
            if (task.isRepeatable()
                    && (charged
                            ? task.retriesUsed++ < task.options.retries()
                            : task.unchargedLosses++ < MOST_UNCHARGED_LOSSES)) {
                retry(task, cause);
            } else {
                String tries =
                        task.isRepeatable() ? " after " + task.attemptsMade + " attempts" : ", and has retries(0)";
                cancelOrphans(task);
                fail(
                        task,
                        new Failure(
                                Failure.Kind.WORKER_LOST, task.describe() + " lost its worker" + tries + ": " + cause));
            }
        }
    }

    /** The kernel may kill a whole container for one worker's overrun, so that counts as a crash of the worker. */
    void lostWithNode(Holder worker, String node, ToJob.Loss loss) {
        String cause = "node " + node + " was lost";
        if (worker.overrun != null && loss == ToJob.Loss.WITH_ITS_NODE) {
            job.leases.workerLost(worker.id, cause + " as it ran out of memory: " + worker.overrun, ToJob.Loss.CRASHED);
        } else {
            job.leases.workerLost(worker.id, cause, loss);
        }
    }

    /** Cancels the children of an attempt that is over, except those whose refs have reached someone else. */
    void cancelOrphans(Task task) {
        Orphans orphans = null;
        // The youngest go first, as they may be all that holds an older one.
        for (Task child : takeChildren(task).reversed()) {
            Holder submitter = child.results.getFirst().submitter;
            if (submitter != null) {
                orphans = orphans != null && orphans.areOf(submitter) ? orphans : new Orphans(submitter);
                if (child.results.stream().noneMatch(orphans::hasEscaped)) {
                    cancel(child, "was cancelled, as the attempt that started it is over");
                }
            }
        }
    }

    private static List<Task> takeChildren(Task task) {
        List<Task> children = task.children == null ? List.of() : List.copyOf(task.children);
        task.children = null;
        children.forEach(child -> child.parent = null);
        return children;
    }

    void cancel(RefId id) {
        Entry entry = job.entries.find(id);
        if (entry != null && entry.parts != null) {
            entry.parts.forEach(part -> job.later(() -> cancel(part.id)));
        }
        Task task = unfinished(id);
        if (task != null) {
            cancel(task, "was cancelled");
        }
    }

    private void cancel(Task task, String how) {
        if (task.isUnfinished() && !task.rebuilding) {
            for (Task child : takeChildren(task)) {
                job.later(() -> cancel(child, "was cancelled with its parent"));
            }
            fail(task, new Failure(Failure.Kind.CANCELLED, task.describe() + " " + how));
        }
    }

    /** Ends a task with a failure, wherever it is. */
    void fail(Task task, Failure failure) {
        task.stopWaiting();
        abandon(task);
        finish(task, List.of(task.rebuilding ? notRebuilt(task, failure) : failure));
    }

    private static Failure notRebuilt(Task task, Failure why) {
        if (why.kind() == Failure.Kind.OBJECT_LOST) {
            return why;
        }
        return new Failure(
                Failure.Kind.OBJECT_LOST,
                "a result of task " + task.id + " is lost, and rebuilding it failed: " + why.message(),
                why.cause());
    }

    private void abandon(Task task) {
        Attempt attempt = task.attempt;
        if (attempt != null) {
            detach(task);
            job.leases.interrupt(attempt);
        }
    }

    /** The task's attempt no longer counts. */
    void detach(Task task) {
        if (task.attempt != null && task.attempt.deadlineMs != 0) {
            timed.remove(task.attempt);
        }
        task.attempt = null;
        job.chronicle.changed();
    }

    void finish(Task task, List<Outcome> outcomes) {
        Failure failure = outcomes.getFirst() instanceof Failure each ? each : null;
        if (!task.rebuilding) {
            succeeded += failure == null ? 1 : 0;
            failed += failure == null ? 0 : 1;
        }
        job.chronicle.changed();
        if (failure != null) {
            job.chronicle.failed(task, failure);
        }
        job.story.note(
                task.id,
                failure == null ? Story.Step.SUCCEEDED : Story.Step.FAILED,
                failure == null ? null : failure.message());
        for (int i = 0; i < task.results.size(); i++) {
            Entry result = task.results.get(i);
            Outcome outcome = failure == null ? outcomes.get(i) : failure;
            if (result.outcome == null && task.equals(result.producer)) {
                result.dormant = false;
                job.entries.publish(result, outcome);
            } else {
                job.blobs.discard(outcome);
                job.entries.review(result);
            }
        }
        task.setUnfinished(false);
        job.backPressure.finished(task);
        Caching.finished(task);
        job.lineage.finished(task);
        job.entries.unpinAll(task.arguments);
        job.entries.unpinAll(task.captures);
        job.entries.unpinAll(task.after);
        task.after = List.of();
        leaveFamily(task);
        if (task.target != null) {
            job.calls.finished(task, task.target);
        }
    }

    private static void leaveFamily(Task task) {
        if (task.parent != null && task.parent.children != null) {
            task.parent.children.remove(task);
        }
        task.parent = null;
        if (task.children != null) {
            takeChildren(task);
        }
    }

    void tick() {
        for (Attempt attempt : List.copyOf(timed)) {
            if (!attempt.isCurrent()) {
                timed.remove(attempt);
            } else if (job.nowMs >= attempt.deadlineMs) {
                Task task = attempt.task;
                abandon(task);
                cancelOrphans(task);
                String message =
                        task.describe() + " ran longer than its timeout of " + task.options.timeoutMs() + " ms";
                retryOrFail(task, new Failure(Failure.Kind.TIMED_OUT, message), TIMEOUT_TYPES);
            }
        }
    }

    private static final List<String> TIMEOUT_TYPES = Stream.<Class<?>>iterate(
                    TaskTimeoutException.class, Objects::nonNull, Class::getSuperclass)
            .map(Class::getName)
            .toList();

    boolean busy() {
        return !timed.isEmpty();
    }
}
