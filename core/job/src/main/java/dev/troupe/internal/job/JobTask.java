package dev.troupe.internal.job;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToProcess;
import java.util.List;
import java.util.SequencedSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A task or an actor call, from its submission until its results no longer need it. */
final class JobTask extends WorkItem {
    final List<RefEntry> results;

    /** The actor, if this is a call. */
    final @Nullable Callee target;

    /** What it must wait for beside its arguments; pinned until it finishes. */
    List<RefEntry> after = List.of();

    /** How many of its results still name it as their producer. */
    int resultsOwned;

    /** When it last began to wait for nothing but its turn. */
    long readyMs;

    int attemptsMade;
    int retriesUsed;
    int unchargedLosses;

    /** It has succeeded once, and that is final; it runs now only to replace a lost value. */
    boolean rebuilding;

    /** It is in the job's count of cached tasks. */
    boolean countedAsCached;

    /** Where the cache will keep its results; null unless it has been found to lack them. */
    @Nullable
    String cacheEntry;

    /** The values of its arguments that the entry is named for. */
    List<Outcome> cachedFor = List.of();

    /** Null unless it may yet be recorded. */
    @Nullable
    Durability durability;

    /** The stream that it produces; null if it has none, or no longer counts for it. */
    @Nullable
    JobStream stream;

    /** Its place among the calls to its actor. */
    long order;

    /** Whose calls this one keeps its place among; null if it is no call. */
    @Nullable
    Object caller;

    @Nullable
    JobTask parent;

    /** Takes it off the list of a parent that the job does not know yet; null if it is on none. */
    @Nullable
    Runnable leaveUnknownParent;

    /** The unfinished tasks that its current attempt has started. */
    @Nullable
    SequencedSet<JobTask> children;

    JobTask(
            RefId id,
            Invocation invocation,
            TaskOptions options,
            List<RefEntry> results,
            @Nullable Callee target,
            RefGraph refs) {
        super(id, invocation, options, refs);
        this.results = results;
        this.target = target;
        for (int i = 0; i < results.size(); i++) {
            results.get(i).producer = this;
        }
        resultsOwned = results.size();
    }

    boolean isUnfinished() {
        return state != WorkState.Step.FINISHED;
    }

    /** Returns all that it must wait for. */
    List<RefEntry> awaited() {
        return after.isEmpty()
                ? arguments
                : Stream.concat(arguments.stream(), after.stream()).toList();
    }

    ToProcess.Recording recording() {
        return durability == null
                ? ToProcess.Recording.NONE
                : isRepeatable() ? ToProcess.Recording.RESULTS : ToProcess.Recording.START_AND_RESULTS;
    }

    boolean isRepeatable() {
        return target == null && options.retries() > 0;
    }

    String whyNotRepeatable() {
        return target == null
                ? "its task has retries(0)"
                : "it is the result of " + (target instanceof CalledKind ? "a call to an entity" : "an actor call");
    }

    /** Returns whether other tasks may wait on the same lease, before or behind it. */
    boolean isPipelined() {
        return isRepeatable()
                && !shape().profile().isolated()
                && !shape().constraints().spread();
    }

    /** Returns whether its children may run on its lease, unseen by the job. */
    boolean mayNest() {
        return durability == null
                && isPipelined()
                && shape().group() == null
                && shape().resources().get(Amounts.CPU) > 0;
    }

    @Override
    String describe() {
        String what = target != null
                ? "call " + id + " to " + target.label()
                : "task " + (options.name() == null ? id : options.name());
        return what + ", submitted at " + invocation.site() + ",";
    }

    @Override
    String label() {
        return target == null ? "task " + shortName() : target.label();
    }
}
