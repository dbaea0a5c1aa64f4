package dev.troupe.internal.job;

import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The way of a task from its submission, through its wait for arguments, to its one outcome. {@link TaskRetries} decides
 * what follows an attempt that has failed.
 *
 * @param cacheHolds takes a task whose arguments are ready, if its results may be in the cache
 */
record TaskLifecycle(
        EventLoop loop,
        JobPeers peers,
        RefGraph refs,
        JobLeases leases,
        LeaseScheduler scheduler,
        HistoryReporter history,
        BackPressure backPressure,
        DurableTasks durable,
        Predicate<JobTask> cacheHolds,
        Consumer<JobTask> onCallFinished) {
    /** Takes on a task. It is running already if its worker has nested it on the lease of its parent. */
    void submit(JobProcess from, FromProcess.Submit submit, @Nullable JobLease nestedOn) {
        JobTask task = create(from, submit.id(), submit.invocation(), submit.results(), submit.options(), null);
        task.after = refs.pinAll(submit.after());
        AttemptId by = submit.parent();
        backPressure.submitted(task, from, by);
        if (nestedOn != null) {
            history.note(task, TaskEventLog.Step.SENT, from);
            leases.begin(task, nestedOn, true);
        }
        if (by != null) {
            task.depth = 1;
            JobTask parent = refs.unfinishedProducer(by.work());
            if (parent != null
                    && parent.state instanceof Attempt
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
            } else if (parent == null && from.calledDirectly) {
                keepForUnknownParent(task, from, by.work());
            }
        }
        if (nestedOn == null) {
            durable.submitted(task, from, by);
            queueWhenReady(task, false);
        }
    }

    private static void keepForUnknownParent(JobTask child, JobProcess worker, RefId parent) {
        Set<JobTask> siblings = worker.childrenOfDirectCalls.computeIfAbsent(parent, _ -> new LinkedHashSet<>());
        siblings.add(child);
        child.leaveUnknownParent = () -> {
            siblings.remove(child);
            if (siblings.isEmpty()) {
                worker.childrenOfDirectCalls.remove(parent);
            }
        };
    }

    /** Gives a call that the job has taken over the tasks that it started as a direct call. */
    void adoptChildren(JobTask call, JobProcess worker) {
        call.children = worker.childrenOfDirectCalls.remove(call.id);
        for (JobTask child : requireNonNullElse(call.children, Set.<JobTask>of())) {
            child.parent = call;
            child.leaveUnknownParent = null;
        }
    }

    private static boolean isAbandoned(@Nullable Attempt attempt) {
        return attempt != null && !attempt.isCurrent();
    }

    JobTask create(
            JobProcess from, RefId id, Invocation invocation, int count, TaskOptions options, @Nullable Callee target) {
        RefEntry[] results = new RefEntry[count];
        for (int i = 0; i < count; i++) {
            results[i] = refs.create(id.plus(i), from, "");
            results[i].submitter = from;
        }
        JobTask task = new JobTask(id, invocation, options, List.of(results), target, refs);
        task.readyMs = loop.nowMs;
        history.submitted(task);
        if (target != null && !(target instanceof CalledKind)) {
            durable.leaveOut(task);
        }
        return task;
    }

    void queueWhenReady(JobTask task, boolean first) {
        if (durable.holdsBack(task)) {
            return;
        }
        if (RefGraph.haveValues(task.arguments) && RefGraph.haveValues(task.after)) {
            ready(task, first);
            return;
        }
        task.await(refs, task.awaited(), failure -> {
            task.stopWaiting();
            if (failure == null) {
                ready(task, first);
            } else {
                fail(task, failure);
            }
        });
    }

    private void ready(JobTask task, boolean first) {
        task.readyMs = loop.nowMs;
        if (!cacheHolds.test(task)) {
            scheduler.enqueue(task, first);
        }
    }

    /** Sends a task to a lease. Returns false, and lets it wait again, if it has lost an argument meanwhile. */
    boolean send(JobTask task, JobLease lease) {
        if (!RefGraph.haveValues(task.arguments) || CacheLookups.isOutdated(task)) {
            queueWhenReady(task, true);
            return false;
        }
        lease.stalled |= !task.isPipelined();
        if (lease.retriable != task.isRepeatable()) {
            lease.retriable = task.isRepeatable();
            peers.send(lease.node, new ToNode.Retriable(lease.id, lease.retriable));
        }
        if (lease.nests != task.mayNest()) {
            lease.nests = task.mayNest();
            peers.tell(lease.worker, new ToProcess.Nest(lease.id, lease.nests ? task.shape() : null));
        }
        ToProcess.Work run = new ToProcess.Run(
                lease.id,
                task.id,
                task.invocation.function(),
                task.shareWith(refs, lease.worker),
                task.invocation.form(),
                task.results.size(),
                task.attemptsMade,
                task.options.timeoutMs() > 0,
                task.cacheEntry != null,
                task.recording(),
                InheritedOptions.of(task.options.shape(), task.options.priority()),
                task.invocation.context());
        beginAttempt(task, lease);
        peers.tell(lease.worker, run);
        return true;
    }

    void beginAttempt(JobTask task, JobLease lease) {
        history.note(task, TaskEventLog.Step.SENT, lease.worker);
        leases.begin(task, lease, false);
    }

    /** Its attempt did not start, and so does not count. */
    void bounced(JobTask task) {
        detach(task);
        task.attemptsMade--;
        history.note(task, TaskEventLog.Step.BOUNCED, null);
        queueWhenReady(task, true);
    }

    /** Runs a finished task again, to replace a lost result. Its inputs are pinned anew. */
    void runAgain(JobTask task) {
        history.note(task, TaskEventLog.Step.REBUILDING, null);
        task.state = WorkState.Step.READY;
        task.rebuilding = true;
        task.retriesUsed = 0;
        task.unchargedLosses = 0;
        queueWhenReady(task, true);
    }

    /** Cancels the children of an attempt that is over, except those whose refs have reached someone else. */
    void cancelOrphans(JobTask task) {
        Orphans orphans = null;
        // The youngest go first, as they may be all that holds an older one.
        for (JobTask child : takeChildren(task).reversed()) {
            JobProcess submitter = child.results.getFirst().submitter;
            if (submitter != null) {
                orphans = orphans != null && orphans.areOf(submitter) ? orphans : new Orphans(submitter);
                if (child.results.stream().noneMatch(orphans::hasEscaped)) {
                    cancel(child, "was cancelled, as the attempt that started it is over");
                }
            }
        }
    }

    private static List<JobTask> takeChildren(JobTask task) {
        List<JobTask> children = task.children == null ? List.of() : List.copyOf(task.children);
        task.children = null;
        children.forEach(child -> child.parent = null);
        return children;
    }

    void cancel(RefId id) {
        RefEntry entry = refs.find(id);
        if (entry != null && entry.parts != null) {
            entry.parts.forEach(part -> loop.later(() -> cancel(part.id)));
        }
        JobTask task = refs.unfinishedProducer(id);
        if (task != null) {
            cancel(task, "was cancelled");
        }
    }

    private void cancel(JobTask task, String how) {
        if (task.isUnfinished() && !task.rebuilding && task.state != WorkState.Step.BEING_RECORDED) {
            for (JobTask child : takeChildren(task)) {
                loop.later(() -> cancel(child, "was cancelled with its parent"));
            }
            fail(task, new Failure(Failure.Kind.CANCELLED, task.describe() + " " + how));
        }
    }

    /** Ends a task with a failure, wherever it is. */
    void fail(JobTask task, Failure failure) {
        task.stopWaiting();
        abandon(task);
        finish(task, List.of(task.rebuilding ? notRebuilt(task, failure) : failure));
    }

    private static Failure notRebuilt(JobTask task, Failure why) {
        if (why.kind() == Failure.Kind.OBJECT_LOST) {
            return why;
        }
        return new Failure(
                Failure.Kind.OBJECT_LOST,
                "a result of task " + task.id + " is lost, and rebuilding it failed: " + why.message(),
                why.cause());
    }

    void abandon(JobTask task) {
        if (task.state instanceof Attempt attempt) {
            detach(task);
            leases.interrupt(attempt);
        }
    }

    /** The task's attempt, if it has one, no longer counts. */
    void detach(JobTask task) {
        task.state = task.state instanceof Attempt ? WorkState.Step.READY : task.state;
        history.changed();
    }

    void finish(JobTask task, List<Outcome> outcomes) {
        if (task.durability != null) {
            task.durability.mustRepeat |=
                    task.invocation.form() == Invocation.Form.STREAM && outcomes.getFirst() instanceof Failure;
            durable.finish(
                    task,
                    task.stream == null || outcomes.getFirst() instanceof Failure
                            ? outcomes
                            : List.of(StreamRecords.payloadOf(task.stream.end())));
        } else if (task.state != WorkState.Step.BEING_RECORDED) {
            publish(task, outcomes);
        }
    }

    void publish(JobTask task, List<Outcome> outcomes) {
        Failure failure = outcomes.getFirst() instanceof Failure each ? each : null;
        history.finished(task, failure);
        for (int i = 0; i < task.results.size(); i++) {
            RefEntry result = task.results.get(i);
            Outcome outcome = failure == null ? outcomes.get(i) : failure;
            if (result.outcome == null && task.equals(result.producer)) {
                result.dormant = false;
                refs.publish(result, outcome);
            } else {
                refs.discard(outcome);
                refs.collectIfUnheld(result);
            }
        }
        task.state = WorkState.Step.FINISHED;
        backPressure.finished(task);
        task.cacheEntry = null;
        task.cachedFor = List.of();
        refs.lineage.finished(task);
        refs.unpinAll(task.arguments);
        refs.unpinAll(task.captures);
        refs.unpinAll(task.after);
        task.after = List.of();
        leaveFamily(task);
        if (task.target != null) {
            onCallFinished.accept(task);
        }
        if (task.stream != null) {
            task.stream.onProducerEnd.accept(outcomes.getFirst());
        }
    }

    private static void leaveFamily(JobTask task) {
        if (task.leaveUnknownParent != null) {
            task.leaveUnknownParent.run();
            task.leaveUnknownParent = null;
        }
        if (task.parent != null && task.parent.children != null) {
            task.parent.children.remove(task);
        }
        task.parent = null;
        if (task.children != null) {
            takeChildren(task);
        }
    }
}
