package dev.troupe.internal.worker;

import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One lease's place in the worker: what waits there, what runs there, and the actor if it has one. */
final class Slot {
    final LeaseId lease;

    /** The job that holds the lease. */
    final Tenant owner;

    /** Null if the lease is for tasks. */
    final ToProcess.@Nullable Construct construct;

    final Deque<Execution> waiting = new ArrayDeque<>();
    final List<Execution> running = new ArrayList<>(1);

    /** The running calls that wait for a lost argument. They hold back their own callers, and take up no room. */
    final List<Execution> aside = new ArrayList<>(0);

    /** How many of those have their argument, and wait for room. */
    int returning;

    volatile @Nullable Object actor;

    /** Null unless its actor must be saved before results are passed on. */
    @Nullable
    HeldResults<Result> held;

    record Result(Execution call, Execution.Report report) {}

    /** Threads that serve it, or are on their way to. */
    int threads;

    /** A call is reading its arguments, so the next may not begin: it could overtake. */
    boolean starting;

    /** Its actor is moving, so the last thing that waits or runs here is the saving of its state. */
    boolean saving;

    boolean lent;
    boolean stopped;
    boolean killed;

    Slot(LeaseId lease, Tenant owner, ToProcess.@Nullable Construct construct) {
        this.lease = lease;
        this.owner = owner;
        this.construct = construct;
    }

    /** Returns the work that may start now, if there is any. */
    @Nullable
    Execution peekNext() {
        if (starting || returning > 0 || running.size() - aside.size() >= concurrency()) {
            return null;
        }
        Execution next = aside.isEmpty()
                ? waiting.peek()
                : waiting.stream()
                        .filter(each -> aside.stream().noneMatch(each::hasCallerOf))
                        .findFirst()
                        .orElse(null);
        return next == null || (!running.isEmpty() && (next.work instanceof ToProcess.Save || isSaveDue()))
                ? null
                : next;
    }

    boolean isSaveDue() {
        Execution next = waiting.peek();
        return held != null && held.isSaveDue(next == null ? null : next.function(), System.nanoTime());
    }

    @Nullable
    Execution takeNext() {
        Execution next = peekNext();
        if (next != null) {
            waiting.removeFirstOccurrence(next);
        }
        return next;
    }

    int concurrency() {
        return construct == null ? 1 : construct.concurrency();
    }
}
