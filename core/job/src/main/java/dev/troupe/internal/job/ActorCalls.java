package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Keeps each caller's calls to an actor in order, from their submission to their outcome, across restarts too. */
final class ActorCalls {
    /** How many calls may be on their way to one actor. The rest wait here, where a crash cannot touch them. */
    static final int WINDOW = 1024;

    /** Of a call that only waits until its actor is constructed. */
    private static final Invocation NO_FUNCTION =
            new Invocation(null, List.of(), Invocation.Form.NOTHING, "ActorHandle.ready()");

    private final EventLoop loop;
    private final RefGraph refs;
    private final HistoryReporter history;
    private final BackPressure backPressure;
    private final TaskLifecycle tasks;
    private final Consumer<ForeignActor> locate;
    private final Deque<Callee> dirty = new ArrayDeque<>();

    /** The actors with routes that have had calls ordered since any mail left. */
    private final SequencedSet<Callee> routed = new LinkedHashSet<>();

    ActorCalls(
            EventLoop loop,
            RefGraph refs,
            HistoryReporter history,
            BackPressure backPressure,
            TaskLifecycle tasks,
            Consumer<ForeignActor> locate) {
        this.loop = loop;
        this.refs = refs;
        this.history = history;
        this.backPressure = backPressure;
        this.tasks = tasks;
        this.locate = locate;
    }

    private JobTask create(JobProcess from, Callee actor, FromProcess.Call call) {
        Invocation invocation = call.invocation() == null ? NO_FUNCTION : call.invocation();
        JobTask task = tasks.create(from, call.id(), invocation, 1, actor.callOptions, actor);
        task.caller = call.caller() == null ? from : call.caller();
        backPressure.submitted(task, from, call.caller());
        actor.unfinishedCalls++;
        if (actor.entry != null) {
            refs.pin(actor.entry);
        }
        return task;
    }

    void call(JobProcess from, Callee actor, FromProcess.Call call) {
        JobTask task = create(from, actor, call);
        Object caller = requireNonNull(task.caller);
        Failure death = actor.state.death();
        if (death != null) {
            tasks.fail(task, death);
        } else if (call.invocation() == null) {
            actor.probes.add(task);
            markDirty(actor);
        } else if (actor.heldBack.isEmpty() && RefGraph.haveValues(task.arguments)) {
            order(actor, task);
        } else {
            actor.heldBack.computeIfAbsent(caller, _ -> new ArrayDeque<>()).add(task);
            advance(actor, caller);
        }
    }

    /** Makes ordinary calls of those that went by a route. They are with the actor's worker, or were when it was lost. */
    void takeOver(ActorRoute route, List<FromProcess.Call> unfinished) {
        Callee actor = route.actor;
        List<ToProcess.Invoke> invokes = new ArrayList<>(unfinished.size());
        List<JobTask> again = new ArrayList<>();
        for (FromProcess.Call call : unfinished) {
            JobTask task = create(route.caller, actor, call);
            task.order = ++actor.callsOrdered;
            tasks.adoptChildren(task, route.lease.worker);
            Failure death = actor.state.death();
            if (death != null) {
                if (route.loss != null) {
                    tasks.cancelOrphans(task);
                }
                tasks.fail(task, death);
            } else if (route.loss != null) {
                retryOrFail(task, route.loss.death(), route.loss.evicted() && actor.callOptions.retries() > 0, again);
            } else {
                invokes.add(begin(task, route.lease));
            }
        }
        if (!again.isEmpty()) {
            requeue(actor, again);
            markDirty(actor);
        }
        if (route.loss == null && !actor.isDead()) {
            tasks.peers().tell(route.lease.worker, new ToProcess.TakeOver(route.id, invokes));
        }
        if (!unfinished.isEmpty() && !actor.routes.isEmpty()) {
            routed.add(actor);
        }
    }

    /** Sends the calls that are gathering for a batch. Returns false if some cannot leave now. */
    boolean sendAll(Callee actor) {
        if (actor.state instanceof ActorState.Alive alive) {
            send(actor, alive.lease());
        }
        return actor.ready.isEmpty();
    }

    /** Sends what direct calls must not overtake, and notes whose callers must hear of it. Returns whether there was any. */
    boolean sendRouted() {
        boolean any = !routed.isEmpty();
        while (!routed.isEmpty()) {
            Callee actor = routed.removeFirst();
            if (sendAll(actor)) {
                actor.informed.forEach(route -> route.caller.uninformed.add(route));
                actor.informed.clear();
            } else {
                actor.routes.forEach(ActorRoute::revoke);
            }
        }
        return any;
    }

    private void order(Callee actor, JobTask task) {
        task.order = ++actor.callsOrdered;
        actor.ready.add(task);
        if (!actor.routes.isEmpty()) {
            routed.add(actor);
        }
        // While calls are out, their reports fetch the next ones, which meanwhile gather into one batch.
        // But a call that has lost an argument reports only after its rebuilding, which may be what makes this call.
        if (!(actor.state instanceof ActorState.Alive alive)
                || alive.lease().load() < Math.max(1, actor.concurrency)
                || actor instanceof ForeignActor
                || refs.lineage.isRebuilding()) {
            markDirty(actor);
        }
    }

    /** Moves a caller's calls on, up to the first that still waits for an argument. */
    private void advance(Callee actor, Object caller) {
        Deque<JobTask> queue = actor.heldBack.get(caller);
        while (queue != null && !queue.isEmpty()) {
            JobTask next = queue.element();
            if (next.isUnfinished() && !RefGraph.haveValues(next.arguments)) {
                awaitArguments(next, () -> advance(actor, caller));
                return;
            }
            queue.remove();
            if (next.isUnfinished()) {
                next.stopWaiting();
                order(actor, next);
            }
        }
        actor.heldBack.remove(caller);
    }

    private void awaitArguments(JobTask task, Runnable then) {
        if (!(task.state instanceof InputWait)) {
            task.await(refs, task.arguments, failure -> {
                task.stopWaiting();
                if (failure != null) {
                    tasks.fail(task, failure);
                }
                loop.later(then);
            });
        }
    }

    /** The actor takes calls now. */
    void open(Callee actor, JobLease lease) {
        actor.state = new ActorState.Alive(lease);
        markDirty(actor);
    }

    void finished(JobTask task) {
        Callee actor = requireNonNull(task.target);
        actor.unfinishedCalls--;
        if (actor instanceof CalledKind) {
            return;
        } else if (actor.entry != null) {
            refs.unpinAll(List.of(actor.entry));
        }
        if (task.order == 0) {
            // It may have been cancelled while it held others back.
            List.copyOf(actor.heldBack.keySet()).forEach(caller -> loop.later(() -> advance(actor, caller)));
        }
        markDirty(actor);
    }

    void markDirty(Callee actor) {
        if (!actor.dirty) {
            actor.dirty = true;
            dirty.add(actor);
        }
    }

    /** Returns whether there was anything to look at. */
    boolean flush() {
        boolean any = !dirty.isEmpty();
        for (Callee actor = dirty.poll(); actor != null; actor = dirty.poll()) {
            actor.dirty = false;
            if (actor.state instanceof ActorState.Alive alive) {
                send(actor, alive.lease());
            } else if (actor instanceof ForeignActor foreign) {
                locate.accept(foreign);
            }
        }
        return any;
    }

    private void send(Callee actor, JobLease lease) {
        if (!actor.probes.isEmpty()) {
            List<JobTask> probes = List.copyOf(actor.probes);
            actor.probes.clear();
            probes.stream()
                    .filter(JobTask::isUnfinished)
                    .forEach(probe -> tasks.finish(probe, List.of(Payload.NOTHING)));
        }
        while (!actor.ready.isEmpty() && lease.load() < Math.max(WINDOW, actor.concurrency)) {
            JobTask task = actor.ready.element();
            if (task.isUnfinished() && !RefGraph.haveValues(task.arguments)) {
                holdBack(actor, requireNonNull(task.caller));
                continue;
            }
            actor.ready.remove();
            if (task.isUnfinished()) {
                task.stopWaiting();
                tasks.peers().tell(lease.worker, begin(task, lease));
            }
        }
    }

    private ToProcess.Invoke begin(JobTask task, JobLease lease) {
        tasks.beginAttempt(task, lease);
        lease.callsSent++;
        Invocation call = task.invocation;
        int caller = task.caller instanceof AttemptId attempt ? attempt.hashCode() : 0;
        return new ToProcess.Invoke(
                lease.id,
                task.id,
                call.function(),
                task.shareWith(refs, lease.worker),
                call.form(),
                caller,
                call.context());
    }

    /** A call has lost an argument. Other callers go on, as the task that rebuilds it may be one of them. */
    private void holdBack(Callee actor, Object caller) {
        Deque<JobTask> queue = actor.heldBack.computeIfAbsent(caller, _ -> new ArrayDeque<>());
        for (JobTask task : actor.ready.reversed()) {
            if (caller.equals(task.caller)) {
                task.order = 0;
                queue.addFirst(task);
            }
        }
        actor.ready.removeIf(task -> caller.equals(task.caller));
        advance(actor, caller);
    }

    /** A call did not start, which means that the actor has left the worker. Only a foreign one does so unannounced. */
    void bounced(Callee actor, Attempt attempt) {
        if (attempt.isCurrent()) {
            tasks.detach(attempt.task);
            requeue(actor, List.of(attempt.task));
        }
        actor.state = actor.isAlive() ? new ActorState.Moving(attempt.lease) : actor.state;
    }

    /** Fails the calls that may have started in an incarnation that died, unless they may be sent again. */
    void workerLost(Callee actor, JobLease lease, String cause, ToJob.Loss loss) {
        actor.leaveLease();
        Failure death = actor.died(cause, null);
        boolean free = loss == ToJob.Loss.IDLE || (loss == ToJob.Loss.EVICTED && actor.callOptions.retries() > 0);
        List<JobTask> again = new ArrayList<>();
        for (Attempt attempt : List.copyOf(lease.attempts.values())) {
            JobTask task = attempt.task;
            if (attempt.isCurrent()) {
                tasks.detach(task);
                retryOrFail(task, death, free, again);
            }
        }
        requeue(actor, again);
        for (ActorRoute route : actor.routes) {
            route.loss = new ActorRoute.Loss(death, loss == ToJob.Loss.EVICTED);
            route.revoke();
        }
        actor.routes.clear();
        actor.informed.clear();
    }

    private void retryOrFail(JobTask call, Failure death, boolean free, List<JobTask> again) {
        tasks.cancelOrphans(call);
        if (free || call.retriesUsed++ < requireNonNull(call.target).callOptions.retries()) {
            history.note(call, TaskEventLog.Step.RETRIED, death.message());
            again.add(call);
        } else {
            tasks.fail(call, death);
        }
    }

    private void requeue(Callee actor, List<JobTask> calls) {
        List<JobTask> all = Stream.concat(calls.stream(), actor.ready.stream())
                .sorted(Comparator.comparingLong(task -> task.order))
                .toList();
        actor.ready.clear();
        actor.ready.addAll(all);
    }

    /** The actor is dead, and all its calls fail. */
    void close(Callee actor, Failure death) {
        JobLease lease = actor.state.lease();
        actor.state = lease == null ? new ActorState.Dead(death) : new ActorState.Dying(death, lease);
        actor.routes.forEach(ActorRoute::revoke);
        List<JobTask> calls = new ArrayList<>(lease == null ? List.of() : lease.currentTasks());
        calls.forEach(tasks::detach);
        calls.addAll(actor.ready);
        calls.addAll(actor.probes);
        actor.heldBack.values().forEach(calls::addAll);
        actor.ready.clear();
        actor.probes.clear();
        actor.heldBack.clear();
        calls.stream().filter(JobTask::isUnfinished).forEach(task -> tasks.fail(task, death));
    }
}
