package dev.troupe.internal.job;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.Thrown;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What calls need of an actor, whichever job runs it: its state, and the calls that wait for it. */
abstract sealed class Callee permits OwnActor, ForeignActor, CalledKind {
    final RefId id;

    /** The key of its record; null if it has none. */
    final @Nullable String name;

    final int concurrency;

    /** Calls that wait for an argument, or behind one that does, by their caller. */
    final Map<Object, Deque<JobTask>> heldBack = new LinkedHashMap<>();

    /** Calls to send, in order. */
    final Deque<JobTask> ready = new ArrayDeque<>();

    /** Calls that only wait until it is constructed. */
    final List<JobTask> probes = new ArrayList<>();

    /** The routes by which workers call this incarnation directly. */
    final Set<ActorRoute> routes = new LinkedHashSet<>();

    /** Those of them whose callers know of all the calls that the job has sent it. */
    final Set<ActorRoute> informed = new LinkedHashSet<>();

    ActorState state = new ActorState.Unplaced();

    /** The options of its calls, which all share one instance. */
    TaskOptions callOptions;

    /** Its entry, which handles and unfinished calls hold; null if its name keeps it alive instead. */
    @Nullable
    RefEntry entry;

    int incarnation;
    long callsOrdered;
    int unfinishedCalls;
    boolean dirty;

    Callee(RefId id, @Nullable String name, int concurrency, Shape shape, int callRetries) {
        this.id = id;
        this.name = name;
        this.concurrency = concurrency;
        callOptions = new TaskOptions(shape, callRetries, List.of(), 0, null, 0);
    }

    abstract String label();

    abstract String describe();

    final boolean isAlive() {
        return state instanceof ActorState.Alive;
    }

    final boolean isDead() {
        return state.death() != null;
    }

    final boolean hasCallsOut() {
        JobLease lease = state.lease();
        return lease != null && !lease.attempts.isEmpty();
    }

    final void leaveLease() {
        Failure death = state.death();
        state = death == null ? new ActorState.Unplaced() : new ActorState.Dead(death);
    }

    final Failure died(String why, @Nullable Thrown cause) {
        return new Failure(Failure.Kind.ACTOR_DIED, describe() + " died: " + why, cause);
    }
}
