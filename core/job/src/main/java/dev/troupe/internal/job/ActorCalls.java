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
import java.util.List;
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

    void call(JobProcess from, Callee actor, FromProcess.Call call) {
        Invocation invocation = call.invocation() == null ? NO_FUNCTION : call.invocation();
        JobTask task = tasks.create(from, call.id(), invocation, 1, actor.callOptions, actor);
        Object caller = call.caller() == null ? from : call.caller();
        task.caller = caller;
        backPressure.submitted(task, from, call.caller());
        actor.unfinishedCalls++;
        if (actor.entry != null) {
            refs.pin(actor.entry);
        }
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

    private void order(Callee actor, JobTask task) {
        task.order = ++actor.callsOrdered;
        actor.ready.add(task);
        // While calls are out, their reports fetch the next ones, which meanwhile gather into one batch.
        if (!(actor.state instanceof ActorState.Alive alive)
                || alive.lease().attempts.size() < Math.max(1, actor.concurrency)
                || actor instanceof ForeignActor) {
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
        if (actor.entry != null) {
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
        while (!actor.ready.isEmpty() && lease.attempts.size() < Math.max(WINDOW, actor.concurrency)) {
            JobTask task = actor.ready.element();
            if (task.isUnfinished() && !RefGraph.haveValues(task.arguments)) {
                holdBack(actor, requireNonNull(task.caller));
                continue;
            }
            actor.ready.remove();
            if (task.isUnfinished()) {
                task.stopWaiting();
                List<ToProcess.Argument> arguments = task.shareWith(refs, lease.worker);
                Invocation call = task.invocation;
                int caller = task.caller instanceof AttemptId attempt ? attempt.hashCode() : 0;
                tasks.beginAttempt(
                        task,
                        lease,
                        new ToProcess.Invoke(lease.id, task.id, call.function(), arguments, call.form(), caller));
            }
        }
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
                tasks.cancelOrphans(task);
                if (free || task.retriesUsed++ < actor.callOptions.retries()) {
                    history.note(task, TaskEventLog.Step.RETRIED, death.message());
                    again.add(task);
                } else {
                    tasks.fail(task, death);
                }
            }
        }
        requeue(actor, again);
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
