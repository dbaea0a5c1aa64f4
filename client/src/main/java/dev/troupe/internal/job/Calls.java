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
import java.util.stream.Stream;

/** Keeps each caller's calls to an actor in order, from their submission to their outcome, across restarts too. */
final class Calls {
    /** How many calls may be on their way to one actor. The rest wait here, where a crash cannot touch them. */
    static final int WINDOW = 1024;

    private final Job job;
    private final Deque<Actor> dirty = new ArrayDeque<>();

    Calls(Job job) {
        this.job = job;
    }

    void call(Holder from, FromProcess.Call call) {
        Actor actor = job.actors.find(call.actor().id());
        if (actor == null) {
            actor = job.directory.visit(call.actor());
        }
        Invocation invocation = call.invocation() == null ? Actor.NO_FUNCTION : call.invocation();
        Task task = job.tasks.create(from, call.id(), invocation, 1, actor.callOptions, actor);
        Object caller = call.caller() == null ? from : call.caller();
        task.caller = caller;
        job.backPressure.submitted(task, from, call.caller());
        actor.unfinishedCalls++;
        if (actor.entry != null) {
            job.entries.pin(actor.entry);
        }
        if (actor.death != null) {
            job.tasks.fail(task, actor.death);
        } else if (call.invocation() == null) {
            actor.probes.add(task);
            touch(actor);
        } else if (actor.heldBack.isEmpty() && Entries.haveValues(task.arguments)) {
            order(actor, task);
        } else {
            Deque<Task> queue = actor.heldBack.computeIfAbsent(caller, _ -> new ArrayDeque<>());
            queue.add(task);
            advance(actor, caller);
        }
    }

    private void order(Actor actor, Task task) {
        task.order = ++actor.callsOrdered;
        actor.ready.add(task);
        // While calls are out, their reports fetch the next ones, which meanwhile gather into one batch.
        if (actor.lease == null
                || actor.lease.attempts.size() < Math.max(1, actor.options.concurrency())
                || actor.foreign) {
            touch(actor);
        }
    }

    /** Moves a caller's calls on, up to the first that still waits for an argument. */
    private void advance(Actor actor, Object caller) {
        Deque<Task> queue = actor.heldBack.get(caller);
        while (queue != null && !queue.isEmpty()) {
            Task next = queue.element();
            if (next.isUnfinished() && !Entries.haveValues(next.arguments)) {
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

    private void awaitArguments(Task task, Runnable then) {
        if (task.waiter == null) {
            task.waiter = new Waiter(task.arguments, failure -> {
                task.waiter = null;
                if (failure != null) {
                    job.tasks.fail(task, failure);
                }
                job.later(then);
            });
            job.entries.await(task.waiter);
        }
    }

    /** The actor takes calls now. */
    void opened(Actor actor) {
        actor.alive = true;
        touch(actor);
    }

    /** A call has left the actor's lease. */
    void vacated(Actor actor) {
        touch(actor);
    }

    void finished(Task task, Actor actor) {
        actor.unfinishedCalls--;
        if (actor.entry != null) {
            job.entries.unpinAll(List.of(actor.entry));
        }
        if (task.order == 0) {
            // It may have been cancelled while it held others back.
            List.copyOf(actor.heldBack.keySet()).forEach(caller -> job.later(() -> advance(actor, caller)));
        }
        touch(actor);
    }

    private void touch(Actor actor) {
        if (!actor.dirty) {
            actor.dirty = true;
            dirty.add(actor);
        }
    }

    /** Returns whether there was anything to look at. */
    boolean flush() {
        boolean any = !dirty.isEmpty();
        for (Actor actor = dirty.poll(); actor != null; actor = dirty.poll()) {
            actor.dirty = false;
            if (actor.alive) {
                send(actor, requireNonNull(actor.lease));
            } else if (actor.foreign) {
                job.directory.notAlive(actor);
            }
        }
        return any;
    }

    private void send(Actor actor, Lease lease) {
        if (!actor.probes.isEmpty()) {
            List<Task> probes = List.copyOf(actor.probes);
            actor.probes.clear();
            probes.stream()
                    .filter(Task::isUnfinished)
                    .forEach(probe -> job.tasks.finish(probe, List.of(Payload.NOTHING)));
        }
        while (!actor.ready.isEmpty() && lease.attempts.size() < Math.max(WINDOW, actor.options.concurrency())) {
            Task task = actor.ready.element();
            if (task.isUnfinished() && !Entries.haveValues(task.arguments)) {
                holdBack(actor, requireNonNull(task.caller));
                continue;
            }
            actor.ready.remove();
            if (task.isUnfinished()) {
                task.stopWaiting();
                Invocation invocation = task.invocation;
                job.leases.send(
                        task,
                        lease,
                        new ToProcess.Invoke(
                                lease.id,
                                task.id,
                                invocation.function(),
                                task.handOver(job.entries, lease.worker),
                                invocation.form(),
                                task.caller instanceof AttemptId attempt ? attempt.hashCode() : 0));
            }
        }
    }

    /** A call has lost an argument. Other callers go on, as the task that rebuilds it may be one of them. */
    private void holdBack(Actor actor, Object caller) {
        Deque<Task> queue = actor.heldBack.computeIfAbsent(caller, _ -> new ArrayDeque<>());
        for (Task task : actor.ready.reversed()) {
            if (caller.equals(task.caller)) {
                task.order = 0;
                queue.addFirst(task);
            }
        }
        actor.ready.removeIf(task -> caller.equals(task.caller));
        advance(actor, caller);
    }

    /** A call did not start, which means that the actor has left the worker. Only a foreign one does so unannounced. */
    void bounced(Actor actor, Attempt attempt) {
        if (attempt.isCurrent()) {
            job.tasks.detach(attempt.task);
            requeue(actor, List.of(attempt.task));
        }
        actor.alive = false;
    }

    /** Fails the calls that may have started in an incarnation that died, unless they may be sent again. */
    void attemptsLost(Actor actor, Lease lease, Failure death, ToJob.Loss loss) {
        boolean free = loss == ToJob.Loss.IDLE || (loss == ToJob.Loss.EVICTED && actor.callOptions.retries() > 0);
        List<Task> again = new ArrayList<>();
        for (Attempt attempt : List.copyOf(lease.attempts.values())) {
            Task task = attempt.task;
            if (attempt.isCurrent()) {
                job.tasks.detach(task);
                job.tasks.cancelOrphans(task);
                if (free || task.retriesUsed++ < actor.callOptions.retries()) {
                    job.story.note(task.id, Story.Step.RETRIED, death.message());
                    again.add(task);
                } else {
                    job.tasks.fail(task, death);
                }
            }
        }
        requeue(actor, again);
    }

    private void requeue(Actor actor, List<Task> calls) {
        List<Task> all = Stream.concat(calls.stream(), actor.ready.stream())
                .sorted(Comparator.comparingLong(task -> task.order))
                .toList();
        actor.ready.clear();
        actor.ready.addAll(all);
    }

    void failAll(Actor actor, Failure death) {
        List<Task> calls = new ArrayList<>();
        if (actor.lease != null) {
            actor.lease.attempts.values().stream()
                    .filter(Attempt::isCurrent)
                    .forEach(attempt -> calls.add(attempt.task));
            calls.forEach(job.tasks::detach);
        }
        calls.addAll(actor.ready);
        calls.addAll(actor.probes);
        actor.heldBack.values().forEach(calls::addAll);
        actor.ready.clear();
        actor.probes.clear();
        actor.heldBack.clear();
        calls.stream().filter(Task::isUnfinished).forEach(task -> job.tasks.fail(task, death));
    }
}
