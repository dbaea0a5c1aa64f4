package dev.troupe.internal.job;

import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TaskOptions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An actor that this job runs. */
final class OwnActor extends Callee {
    final ActorOptions options;
    Construction construction;

    /** What is told its failure, or null for its success. */
    record Upgrade(Invocation constructor, Consumer<@Nullable String> then) {}

    /** The first is under way. */
    final Deque<Upgrade> upgrades = new ArrayDeque<>(0);

    /** It has been told to save for that one. */
    boolean upgrading;

    /** It has been told to save for a move, and to go on where it is if that fails. */
    boolean mayStay;

    /** What it falls back to while it is constructed for an upgrade. */
    @Nullable
    Construction previous;

    /** It has lost a JVM that it shared with other jobs' actors. */
    boolean hadNeighbours;

    /** How many of its incarnations a drain or a neighbour has ended, which use up no restart. */
    int freeRestarts;

    boolean checkpointed;

    /** It must not go on from a state that is older than its results. */
    boolean needsLatestState;

    /** Why callers may have seen results that its saved state lacks; null if they cannot have. */
    @Nullable
    String stateIsOld;

    /** The large state that the heads, or else its last job, keep for a detached actor, until it is constructed. */
    Payload.@Nullable Stored inherited;

    /** The state that it saved last, pinned. */
    @Nullable
    RefEntry checkpoint;

    /** The work of starting each incarnation. */
    final class Construction extends WorkItem {
        final OwnActor actor = OwnActor.this;

        private Construction(RefId id, Invocation function, ActorOptions of, RefGraph refs) {
            super(id, function, new TaskOptions(of.shape(), 0, List.of(), 0, of.name(), of.priority()), refs);
            // Tasks may be blocked on its calls, so it is served before more of them start.
            depth = 1;
        }

        @Override
        String describe() {
            return "actor " + (options.name() == null ? id : options.name()) + ", spawned at " + invocation.site()
                    + ",";
        }

        @Override
        String label() {
            return "actor " + shortName();
        }
    }

    OwnActor(RefId id, Invocation constructor, ActorOptions options, @Nullable String name, RefGraph refs) {
        super(id, name, options.concurrency(), options.shape(), options.callRetries());
        this.options = options;
        construction = new Construction(id, constructor, options, refs);
    }

    void tryUpgrade(RefGraph refs) {
        previous = construction;
        construction = new Construction(id, upgrades.element().constructor, options, refs);
        construction.apart = previous.apart;
    }

    /** Ends the upgrade that is under way, with a failure unless that is null. */
    void upgraded(@Nullable String failure, RefGraph refs) {
        Construction last = previous;
        previous = null;
        upgrading = false;
        if (last != null && failure == null) {
            refs.unpinAll(last.inputs());
        } else if (last != null) {
            construction = last;
        }
        upgrades.remove().then.accept(failure);
    }

    boolean isMovable() {
        return checkpointed || options.restarts() > 0;
    }

    boolean lacksItsState() {
        return (needsLatestState && stateIsOld != null)
                || (checkpoint != null && !(checkpoint.outcome instanceof Payload));
    }

    /** Returns what its next incarnation is made from: the constructor's arguments, and its saved state. */
    List<RefEntry> nextInputs() {
        return Stream.concat(construction.arguments.stream(), Stream.ofNullable(checkpoint))
                .toList();
    }

    @Override
    String label() {
        return construction.label();
    }

    @Override
    String describe() {
        return construction.describe();
    }
}
