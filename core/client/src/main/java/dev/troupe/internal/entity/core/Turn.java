package dev.troupe.internal.entity.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One call's time with its entity. */
public final class Turn {
    /** A job that calls entities. */
    public interface Caller {
        long job();

        /** With no outcome, the call must be sent again. */
        void answer(RefId call, @Nullable Outcome outcome);
    }

    /** A call that a turn has made to another entity. */
    public static final class Child {
        public final EntityCall call;
        final String code;

        /** It need not outlast this host. */
        boolean passing;

        /** Null until it is sent. */
        public volatile @Nullable RefId id;

        /** Null unless it has outlasted its turn. */
        ShardRecord.@Nullable Unfinished stored;

        Child(EntityCall call, String code) {
            this.call = call;
            this.code = code;
        }
    }

    /**
     * How a turn has ended.
     *
     * @param state null if it is as it was
     * @param remembered the outcome for repeats of its request; null if there is none, or it is stored already
     */
    public record Result(
            Outcome outcome,
            ShardRecord.@Nullable State state,
            @Nullable Outcome remembered) {
        /** Others' failures are not remembered, so that they can try again. An entity that runs a call again must see what it saw. */
        public static Result of(Turn turn, Failure failure) {
            return new Result(failure, null, turn.call.isFrom(EntityCall.OF_AN_ENTITY) ? failure : null);
        }
    }

    public final EntityCall call;

    /** Both are null if the shard finishes the call by itself. */
    public final @Nullable Caller caller;

    final ToProcess.@Nullable CallEntity order;
    final long job;
    final long number;

    /** It is not to run: unless its request is remembered, it fails thus. */
    public @Nullable Failure verdict;

    /** Null unless it has called others, in this run or an earlier one. */
    ShardRecord.@Nullable Unfinished begun;

    /** That is in the storage. */
    boolean mayCall;

    /** Both are null until it calls others. */
    @Nullable
    Set<Child> children;

    @Nullable
    Map<String, Integer> callsByEntity;

    long probeAtMs;
    long probeAfterMs;

    /** When its waits for tasks and actors are next followed; zero until a tick has found it running. */
    long traceAtMs;

    /** The shell's own. */
    public @Nullable Object attachment;

    Turn(Caller caller, ToProcess.CallEntity order) {
        this.caller = caller;
        this.order = order;
        call = order.call();
        job = caller.job();
        number = order.number();
        verdict = order.known()
                ? new Failure(
                        Failure.Kind.WORKER_LOST,
                        "it took effect in an earlier attempt with other code, and the entity no longer remembers its result")
                : null;
    }

    Turn(ShardRecord.Unfinished unfinished) {
        ShardRecord.Begun by = requireNonNull(unfinished.begun());
        caller = null;
        order = null;
        call = unfinished.call();
        job = by.job();
        number = by.number();
        begun = unfinished;
    }

    /** Returns whether it has called others, in this run or an earlier one. */
    public boolean hasBegun() {
        return begun != null;
    }

    /** Returns how often it has run since it first called others. */
    int runs() {
        return requireNonNull(requireNonNull(begun).begun()).runs();
    }

    public RefId id() {
        return order == null ? new RefId(job, 0, 0) : order.id();
    }

    /** Returns whether this is that call, or a repeat of its request. */
    boolean repeats(ShardRecord.Unfinished other) {
        ShardRecord.Begun by = other.begun();
        return by != null
                && ((by.job() == job && by.number() == number)
                        || (call.request() != null
                                && call.request().equals(other.call().request())));
    }
}
