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
    volatile @Nullable Object actor;

    /** Threads that serve it, or are on their way to. */
    int threads;

    /** A call is reading its arguments, so the next may not begin: it could overtake. */
    boolean starting;

    boolean lent;
    boolean stopped;

    Slot(LeaseId lease, Tenant owner, ToProcess.@Nullable Construct construct) {
        this.lease = lease;
        this.owner = owner;
        this.construct = construct;
    }

    int concurrency() {
        return construct == null ? 1 : construct.concurrency();
    }
}
