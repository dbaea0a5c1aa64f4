package dev.troupe.internal.worker.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.Checkpointed;
import dev.troupe.internal.wire.DirectMessage;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.worker.core.Execution.JobSender;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Owns a worker's slots, one for each lease: what waits and runs there, when the CPUs are lent, and when an actor is
 * saved. One caller's calls start in order; no task waits behind one that is blocked; a checkpointed actor's results go
 * out only once the job has recorded their batch; and {@code Stopped} follows a slot's last thread. It keeps nothing
 * across a crash, after which the job sends the work again.
 *
 * <p>The shell calls it under one lock, so the job hears of decisions in the order in which they were made. Once it has
 * unlocked, it must {@link Execution#retire} the work that a method returns in a list, and start a thread for the slot
 * if a method says so. That thread runs what {@link #next} and {@link #finish} give it, until they give it null.
 */
public final class WorkerCore {
    public interface Effects {
        Execution executionOf(JobSender job, ToProcess.Work work);

        void giveUpSavingAfter(long nanos, Slot slot, long batch);

        /** The calls that wait to {@link #stepBack} should try again. */
        void wakeReturning();

        void evict(Object actor, boolean killed);

        /** {@link #tick} is due in a millisecond. */
        void tickSoon();
    }

    public enum Admission {
        QUEUED,
        NEEDS_THREAD,
        /** It must be retired. */
        BOUNCED
    }

    static final Failure KILLED = new Failure(Failure.Kind.ACTOR_DIED, "the actor was killed");

    /** Local children escape the node's bound on tasks, so they have one of their own. */
    private static final int MOST_NESTED = 64;

    /** How long a move waits for stages. They may be waiting for calls that come only after it. */
    private static final long STAGE_PATIENCE_NANOS = 10_000_000_000L;

    /** In place of a batch, for the end of that wait. */
    private static final long STAGES = -1;

    /** A loan is put off for one to two ticks. */
    private static final int LOAN_TICKS = 2;

    private final Effects effects;
    private final Map<LeaseId, Slot> slots = new HashMap<>();
    private final DirectCallers callers = new DirectCallers(this::enqueue);

    /** At least those whose loan is put off. */
    private final Set<Slot> undecided = new LinkedHashSet<>();

    /** Those in which work may have become ready to start. */
    private final List<Slot> stirred = new ArrayList<>();

    private int nested;

    public WorkerCore(Effects effects) {
        this.effects = effects;
    }

    public Collection<Slot> slots() {
        return slots.values();
    }

    public Admission add(Execution execution, long nowNanos) {
        ToProcess.Work work = execution.work;
        Slot slot = slots.get(work.lease());
        if (slot == null && (work instanceof ToProcess.Run || work instanceof ToProcess.Construct)) {
            slot = new Slot(
                    work.lease(),
                    execution.job,
                    work instanceof ToProcess.Construct it ? it : null,
                    () -> nested < MOST_NESTED);
            slots.put(slot.lease, slot);
        }
        // A task must not queue behind one that is blocked, which may be waiting for it.
        if (slot == null || slot.stopped || slot.saving || (slot.lent && slot.construct == null)) {
            execution.job.send(new FromProcess.Bounced(work.lease(), work.id()));
            return Admission.BOUNCED;
        }
        execution.slot = slot;
        slot.waiting.add(execution);
        slot.saving = work instanceof ToProcess.Save save && !save.mayStay();
        if (work instanceof ToProcess.Save) {
            slot.overdue = false;
            effects.giveUpSavingAfter(STAGE_PATIENCE_NANOS, slot, STAGES);
        }
        if (work instanceof ToProcess.Invoke && execution.job.equals(slot.owner)) {
            slot.callsReceived++;
            callers.caughtUp(slot);
        }
        return slot.claimThread(nowNanos) ? Admission.NEEDS_THREAD : Admission.QUEUED;
    }

    private Execution enqueue(Slot slot, ToProcess.Invoke call) {
        Execution execution = effects.executionOf(slot.owner, call);
        execution.slot = slot;
        slot.waiting.add(execution);
        stir(slot);
        return execution;
    }

    private void stir(Slot slot) {
        if (stirred.isEmpty() || !stirred.getLast().equals(slot)) {
            stirred.add(slot);
        }
    }

    /** Returns the slots that need a thread after the calls that cannot say so themselves: those that return no boolean. */
    public List<Slot> claimThreads(long nowNanos) {
        List<Slot> needy = List.of();
        for (int i = 0; i < stirred.size(); i++) {
            if (stirred.get(i).claimThread(nowNanos)) {
                needy = needy.isEmpty() ? new ArrayList<>(1) : needy;
                needy.add(stirred.get(i));
            }
        }
        stirred.clear();
        return needy;
    }

    /** Has a child wait until all that runs on its parent's lease is blocked. Returns false if it may not. */
    public boolean addChild(Execution parent, Execution child) {
        if (parent.calledOff || nested >= MOST_NESTED) {
            return false;
        }
        parent.children = parent.children == null ? new LinkedHashSet<>() : parent.children;
        parent.children.add(child);
        parent.patient = true;
        child.patient = true;
        child.nested = true;
        return true;
    }

    /** Takes a child back. Returns false if it has started. */
    public boolean withdraw(Execution parent, Execution child) {
        return requireNonNull(parent.children).remove(child);
    }

    /** Returns false if the actor is no longer here. */
    public boolean admit(ToProcess.Admit order) {
        Slot slot = slots.get(order.lease());
        if (slot == null || slot.stopped) {
            return false;
        }
        callers.admit(order.route(), slot);
        return true;
    }

    public void receive(DirectMessage message, DirectCallers.Caller caller) {
        callers.receive(message, caller);
    }

    public List<Execution> takeOver(ToProcess.TakeOver order) {
        return callers.takeOver(order);
    }

    private boolean reviewLoan(Slot slot) {
        boolean changed = slot.reviewLoan(false);
        if (slot.loanTicks > 0 && undecided.add(slot) && undecided.size() == 1) {
            effects.tickSoon();
        }
        return changed;
    }

    /** Makes the loans that have been put off for long enough. */
    public List<Execution> tick() {
        List<Execution> bounced = new ArrayList<>();
        for (Slot slot : undecided) {
            if (slot.loanTicks > 0
                    && slot.loanTicks++ >= LOAN_TICKS
                    && slot.reviewLoan(true)
                    && slot.construct == null) {
                bounced.addAll(slot.bounceAllBut(0));
            }
        }
        undecided.removeIf(slot -> slot.loanTicks == 0);
        if (!undecided.isEmpty()) {
            effects.tickSoon();
        }
        return bounced;
    }

    public @Nullable Execution next(Slot slot, long nowNanos) {
        Execution execution = slot.held != null && slot.running.isEmpty() && slot.isSaveDue(nowNanos)
                ? effects.executionOf(
                        slot.owner,
                        new ToProcess.Save(
                                slot.lease, requireNonNull(slot.construct).id(), slot.held.close(true)))
                : slot.takeNext(nowNanos);
        if (execution != null) {
            execution.slot = slot;
            slot.running.add(execution);
            slot.starting = slot.isConcurrent();
            execution.started = true;
            nested += execution.nested ? 1 : 0;
            reviewLoan(slot);
        } else if (--slot.threads == 0 && (slot.construct == null || slot.stopped)) {
            close(slot);
        }
        return execution;
    }

    public @Nullable Execution finish(Execution execution, long tookNanos, long nowNanos) {
        Slot slot = execution.slot();
        execution.tookNanos = tookNanos;
        slot.running.remove(execution);
        nested -= execution.nested ? 1 : 0;
        slot.starting &= slot.aside.remove(execution) || execution.begun;
        wakeReturning(slot);
        if (execution.isDeferred() && !execution.completed) {
            if (!execution.answered) {
                slot.deferred.add(execution);
                execution.job.report(new FromProcess.Deferred(slot.lease, execution.work.id()));
            }
        } else if (execution.answered) {
            execution.abandonResults();
        } else if (execution.route != null) {
            callers.finished(execution, execution.route);
        } else if (slot.held != null && execution.work instanceof ToProcess.Invoke) {
            execution.held = true;
            if (slot.held.hold(execution, nowNanos) && !(slot.running.isEmpty() && slot.isSaveDue(nowNanos))) {
                effects.giveUpSavingAfter(slot.held.patienceNanos(), slot, slot.held.openBatch());
            }
        } else {
            execution.job.report(execution.lastWord());
            slot.sealed = execution.work instanceof ToProcess.Save save && save.mayStay() && !execution.hasFailed();
            if (slot.held != null) {
                slot.held.saved(tookNanos);
            } else if (execution.work instanceof ToProcess.Construct construct
                    && construct.restarts()
                    && slot.actor instanceof Checkpointed
                    && !(slot.actor instanceof Checkpointed.Lossy)) {
                slot.held = new HeldResults();
            }
        }
        reviewLoan(slot);
        return next(slot, nowNanos);
    }

    /** Tells the job that it has no state for a batch, if calls have kept that from being saved until now. */
    public boolean giveUpSaving(Slot slot, long batch, long nowNanos) {
        if (batch == STAGES) {
            slot.overdue = true;
            return slot.claimThread(nowNanos);
        } else if (slot.held == null || slot.held.openBatch() != batch) {
            return false;
        }
        Failure why = new Failure(Failure.Kind.TASK_FAILED, "another call was running");
        slot.owner.send(new FromProcess.Saved(slot.lease, slot.held.close(false), why));
        return slot.claimThread(nowNanos);
    }

    /** A deferred call has its outcome. If its actor must be saved first, it takes another turn, and is held like any other. */
    public List<Execution> completed(Execution call) {
        Slot slot = call.slot();
        call.completed = true;
        boolean awaited = slot.deferred.remove(call);
        stir(slot);
        if (awaited && slot.held != null) {
            slot.waiting.addFirst(call);
            return List.of();
        }
        call.held = true;
        return List.of(call);
    }

    /** A call to a concurrent actor is about to enter the user's code, so the next may start. */
    public boolean begun(Execution execution, long nowNanos) {
        execution.begun = true;
        return letNextStart(execution.slot(), nowNanos);
    }

    /** A call must wait for a lost argument. Other callers go on, as the task that rebuilds it may be one of them. */
    public boolean stepAside(Execution execution, long nowNanos) {
        execution.slot().aside.add(execution);
        return letNextStart(execution.slot(), nowNanos);
    }

    private boolean letNextStart(Slot slot, long nowNanos) {
        slot.starting = false;
        wakeReturning(slot);
        return slot.claimThread(nowNanos);
    }

    /** Returns whether a call that stepped aside may go on. If not, nothing new starts until it has, or has ended. */
    public boolean stepBack(Execution execution) {
        Slot slot = execution.slot();
        execution.returning = !slot.hasCapacity();
        if (!execution.returning) {
            slot.aside.remove(execution);
            slot.starting = slot.isConcurrent();
        }
        return !execution.returning;
    }

    private void wakeReturning(Slot slot) {
        if (slot.hasReturning()) {
            effects.wakeReturning();
        }
    }

    /** One more of its threads is in a Troupe wait, or one fewer. Those may outlive it. */
    public List<Execution> waits(Execution execution, int change) {
        Slot slot = execution.slot();
        execution.waits += change;
        if (change > 0 && (execution.children != null || slot.running.size() > 1)) {
            stir(slot);
        }
        return reviewLoan(slot) && slot.lent && slot.construct == null ? slot.bounceAllBut(0) : List.of();
    }

    public List<Execution> recorded(ToProcess.Recorded recorded) {
        Slot slot = slots.get(recorded.lease());
        return slot == null || slot.held == null ? List.of() : slot.held.confirmed(recorded.batch());
    }

    /** The first task is left to run, or a worker that is slow to start would never get to run anything. */
    public List<Execution> revoke(LeaseId lease) {
        Slot slot = slots.get(lease);
        return slot == null ? List.of() : slot.bounceAllBut(slot.running.isEmpty() ? 1 : 0);
    }

    public List<Execution> interrupt(LeaseId lease, RefId id) {
        Slot slot = slots.get(lease);
        if (slot == null) {
            return List.of();
        }
        Predicate<Execution> meant = each -> each.work.id().equals(id);
        slot.running.stream().filter(meant).forEach(execution -> {
            execution.calledOff = true;
            execution.interrupt(false);
        });
        slot.deferred.stream().filter(meant).toList().forEach(call -> {
            slot.deferred.remove(call);
            call.answer(new Failure(Failure.Kind.CANCELLED, "it was cancelled"));
        });
        List<Execution> unstarted = slot.waiting.stream().filter(meant).limit(1).toList();
        for (Execution execution : unstarted) {
            slot.waiting.remove(execution);
            execution.answer(new Failure(Failure.Kind.CANCELLED, "it was cancelled"));
        }
        return unstarted;
    }

    public List<Execution> stop(JobSender owner, ToProcess.Stop stop) {
        Slot slot = slots.get(stop.lease());
        if (slot == null) {
            owner.send(new FromProcess.Stopped(stop.lease()));
            return List.of();
        }
        slot.stopped = true;
        slot.killed = stop.killed();
        List<Execution> ended = slot.held == null ? new ArrayList<>() : slot.held.confirmed(slot.held.close(false));
        ended.forEach(call -> call.answer(KILLED));
        Failure left = stop.killed()
                ? KILLED
                : new Failure(Failure.Kind.ACTOR_DIED, "the actor moved before the call's stage had completed");
        slot.deferred.forEach(call -> call.answer(left));
        slot.deferred.clear();
        callers.stop(slot, ended);
        ended.addAll(slot.bounceAllBut(0));
        for (Execution execution : slot.running) {
            // Answered now, as a caller in another job would otherwise wait on a call that ignores the interrupt.
            execution.answer(KILLED);
            execution.interrupt(true);
        }
        if (slot.threads == 0) {
            close(slot);
        }
        return ended;
    }

    /** Stops the actors of a job that has ended, in a JVM that goes on for others. */
    public List<Execution> stopAll(JobSender owner) {
        return slots.values().stream().filter(slot -> slot.owner.equals(owner) && !slot.stopped).toList().stream()
                .flatMap(slot -> stop(owner, new ToProcess.Stop(slot.lease, true)).stream())
                .toList();
    }

    private void close(Slot slot) {
        slots.remove(slot.lease);
        Object actor = slot.actor;
        if (actor != null) {
            effects.evict(actor, slot.killed);
        }
        slot.actor = null;
        if (slot.stopped) {
            slot.owner.send(new FromProcess.Stopped(slot.lease));
        }
    }
}
