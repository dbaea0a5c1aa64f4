package dev.troupe.internal.job;

import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An actor that this job runs, or one of another job that it calls. */
final class Actor extends Work {
    /** Another job's actor, and a call that only waits for an actor, have no function. */
    static final Invocation NO_FUNCTION =
            new Invocation(null, List.of(), Invocation.Form.NOTHING, "ActorHandle.ready()");

    final ActorOptions options;

    /** Another job runs it, and its record says where. */
    final boolean foreign;

    /** The key of its record; null if it has none. */
    final @Nullable String name;

    /** The options of its calls, which all share one instance. */
    TaskOptions callOptions;

    /** Its entry, which handles and unfinished calls hold; null if its name keeps it alive instead. */
    @Nullable
    Entry entry;

    /** Calls that wait for an argument, or behind one that does, by their caller. */
    final Map<Object, Deque<Task>> heldBack = new LinkedHashMap<>();

    /** Calls to send, in order. */
    final Deque<Task> ready = new ArrayDeque<>();

    /** Calls that only wait until it is constructed. */
    final List<Task> probes = new ArrayList<>();

    @Nullable
    Lease lease;

    int incarnation;
    long callsOrdered;
    int unfinishedCalls;

    /** It has been constructed on its lease, and takes calls. */
    boolean alive;

    /** It may not start before its record has confirmed that this job owns it. */
    boolean unconfirmed;

    boolean dirty;

    /** No handle and no call is left. */
    boolean unheld;

    /** How many of its incarnations a drain or a neighbour has ended, which use up no restart. */
    int moves;

    /** It is saving its state or stopping, to start again on another node. */
    boolean moving;

    boolean checkpointed;

    /** It must not go on from a state that is older than its results. */
    boolean needsLatestState;

    /** Why callers may have seen results that its saved state lacks; null if they cannot have. */
    @Nullable
    String stateIsOld;

    /** The large state that the last job of a detached actor keeps for it, until it is constructed. */
    Payload.@Nullable Stored inherited;

    /** What it asks for since it has been suspected of a crash; null if it never has. */
    @Nullable
    Shape apart;

    /** The state that it saved last, pinned. */
    @Nullable
    Entry checkpoint;

    /** Why it is dead for good. */
    @Nullable
    Failure death;

    /** When to ask its record again where it is; for a foreign actor with no calls, when to forget it. */
    long reviewAtMs;

    Actor(
            RefId id,
            Invocation constructor,
            ActorOptions options,
            @Nullable String name,
            boolean foreign,
            Entries entries) {
        super(id, constructor, entries);
        this.options = options;
        this.name = name;
        this.foreign = foreign;
        callOptions = new TaskOptions(options.shape(), options.callRetries(), List.of(), 0, null, 0);
        // Tasks may be blocked on its calls, so it is served before more of them start.
        depth = 1;
    }

    boolean isMovable() {
        return checkpointed || options.restarts() > 0;
    }

    /** Returns what its next incarnation is made from: the constructor's arguments, and its saved state. */
    List<Entry> makings() {
        return checkpoint == null
                ? arguments
                : Stream.concat(arguments.stream(), Stream.of(checkpoint)).toList();
    }

    @Override
    Shape shape() {
        return apart == null ? options.shape() : apart;
    }

    @Override
    int priority() {
        return options.priority();
    }

    @Override
    @Nullable
    String name() {
        return options.name();
    }

    @Override
    String describe() {
        return foreign
                ? label()
                : "actor " + (options.name() == null ? id : options.name()) + ", spawned at " + invocation.site() + ",";
    }

    @Override
    String label() {
        return "actor " + (options.name() == null ? shortSite() : options.name());
    }
}
