package dev.troupe.internal.worker.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One lease's place in the worker: what waits there, what runs there, and the actor if it has one. */
public final class Slot {
    final LeaseId lease;

    final Execution.JobSender owner;

    /** Null if the lease is for tasks. */
    final ToProcess.@Nullable Construct construct;

    final Deque<Execution> waiting = new ArrayDeque<>();
    final List<Execution> running = new ArrayList<>(1);

    /** The running calls that wait for a lost argument. They hold back their own callers, and take up no room. */
    final List<Execution> aside = new ArrayList<>(0);

    /** The calls whose stages have yet to complete. */
    final Set<Execution> deferred = new LinkedHashSet<>(0);

    /** Its actor moves though it has such calls, which have had their time. */
    boolean overdue;

    /** The routes on which direct calls wait for calls of the job. */
    final List<DirectCallers.Route> overtaking = new ArrayList<>(0);

    /** How many calls have come from the job that runs its actor. */
    long callsReceived;

    /** For how many ticks its loan has been put off; zero if none is. */
    int loanTicks;

    volatile @Nullable Object actor;

    /** Null unless its actor must be saved before results are passed on. */
    @Nullable
    HeldResults held;

    /** Threads that serve it, or are on their way to. */
    int threads;

    /** A call is reading its arguments, so the next may not begin: it could overtake. */
    boolean starting;

    /** Its actor is moving, so the last thing that waits or runs here is the saving of its state. */
    boolean saving;

    /** Its actor might have stayed, but has been saved, so nothing more starts here. */
    boolean sealed;

    boolean lent;
    boolean stopped;
    boolean killed;

    private final BooleanSupplier mayNest;

    Slot(LeaseId lease, Execution.JobSender owner, ToProcess.@Nullable Construct construct, BooleanSupplier mayNest) {
        this.mayNest = mayNest;
        this.lease = lease;
        this.owner = owner;
        this.construct = construct;
    }

    public @Nullable Object actor() {
        return actor;
    }

    public Execution.JobSender owner() {
        return owner;
    }

    public LeaseId lease() {
        return lease;
    }

    public int waitingCount() {
        return waiting.size();
    }

    public Stream<Execution> running() {
        return running.stream();
    }

    /** Returns what must end before a task or a call can: itself if it runs or is deferred, or the call that it is queued behind. */
    public Optional<Execution> holdingUp(RefId work) {
        Predicate<Execution> isIt = each -> each.work.id().equals(work);
        boolean queued = construct != null
                && !isConcurrent()
                && running.size() == 1
                && waiting.stream().anyMatch(isIt);
        return Stream.concat(
                        running.stream().filter(each -> queued ? aside.isEmpty() : isIt.test(each)),
                        deferred.stream().filter(isIt))
                .findFirst();
    }

    /** Returns whether its calls must say when they have {@link WorkerCore#begun}. */
    public boolean isConcurrent() {
        return construct != null && construct.concurrency() > 1;
    }

    boolean hasCapacity() {
        return !starting && running.size() - aside.size() < (construct == null ? 1 : construct.concurrency());
    }

    boolean hasReturning() {
        return !aside.isEmpty() && aside.stream().anyMatch(call -> call.returning);
    }

    boolean isSaveDue(long nowNanos) {
        return held != null && held.isSaveDue(waiting.peek(), nowNanos);
    }

    /** Returns the work that may start now, if there is any. */
    private @Nullable Execution peekNext(long nowNanos) {
        if (construct == null && !running.isEmpty()) {
            Execution parent = parentToServe();
            return parent == null ? null : requireNonNull(parent.children).getFirst();
        }
        if (sealed || !hasCapacity() || hasReturning()) {
            return null;
        }
        Execution next = aside.isEmpty()
                ? waiting.peek()
                : waiting.stream()
                        .filter(each -> aside.stream().noneMatch(each::hasCallerOf))
                        .findFirst()
                        .orElse(null);
        return next == null
                        || (next.work instanceof ToProcess.Save && !deferred.isEmpty() && !overdue)
                        || (!running.isEmpty() && (next.work instanceof ToProcess.Save || isSaveDue(nowNanos)))
                ? null
                : next;
    }

    /** Returns the youngest task that has a child to run, provided that all that runs here is blocked. */
    private @Nullable Execution parentToServe() {
        Execution parent = null;
        for (int i = 0; i < running.size(); i++) {
            Execution each = running.get(i);
            if (each.waits <= 0) {
                return null;
            }
            parent = each.children == null || each.children.isEmpty() || each.calledOff ? parent : each;
        }
        boolean fits = parent != null
                && (running.size() == 1 || !requireNonNull(parent.children).getFirst().alone);
        return fits && mayNest.getAsBoolean() ? parent : null;
    }

    @Nullable
    Execution takeNext(long nowNanos) {
        Execution next = peekNext(nowNanos);
        if (next != null && next.nested) {
            requireNonNull(requireNonNull(parentToServe()).children).removeFirst();
        } else if (next != null) {
            waiting.removeFirstOccurrence(next);
        }
        return next;
    }

    /** Counts another thread, and returns true, if work may start and none is on its way to it. */
    boolean claimThread(long nowNanos) {
        boolean needed = threads == running.size() && peekNext(nowNanos) != null;
        threads += needed ? 1 : 0;
        return needed;
    }

    /**
     * Lends the lease's CPUs while all that runs on it is blocked. Returns whether that has changed.
     *
     * @param due whether the loan has been put off for long enough
     */
    boolean reviewLoan(boolean due) {
        boolean blocked = (construct == null || construct.lends()) && !running.isEmpty();
        boolean patient = false;
        for (int i = 0; blocked && i < running.size(); i++) {
            blocked = running.get(i).waits > 0;
            patient |= running.get(i).patient;
        }
        loanTicks = blocked && patient && !lent && !due ? Math.max(1, loanTicks) : 0;
        if (blocked == lent || loanTicks > 0) {
            return false;
        }
        lent = blocked;
        owner.report(new FromProcess.Blocked(lease, blocked));
        return true;
    }

    /** Last first, as the job puts each back at the head of its queue. */
    List<Execution> bounceAllBut(int first) {
        List<Execution> bounced = waiting.size() > first ? new ArrayList<>() : List.of();
        while (waiting.size() > first) {
            Execution last = waiting.removeLast();
            if (last.completed) {
                // It has run, and must not be sent again.
                last.held = true;
                last.answer(WorkerCore.KILLED);
            } else {
                last.job.send(new FromProcess.Bounced(lease, last.work.id()));
            }
            bounced.add(last);
        }
        return bounced;
    }
}
