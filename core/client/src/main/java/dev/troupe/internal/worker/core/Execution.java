package dev.troupe.internal.worker.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.Checkpointed;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a task, call, constructor or save. It owns what becomes of a lost argument, and what the job hears of
 * the attempt. The job gets one last word on it; results that this word does not name are abandoned; and the refs that
 * came with it are held until that word is sent. It recovers nothing: if the worker dies, the job sends the work again.
 *
 * <p>A subclass runs the user's code. It returns with results, unless it calls {@link #bounce}, {@link #fail} or {@link
 * #constructed}.
 */
public abstract class Execution {
    public interface JobSender {
        void send(FromProcess message);

        /** Queues a message, as the calling thread will flush anyway. */
        void report(FromProcess message);
    }

    /** What to do about an argument whose bytes are lost. */
    public enum Remedy {
        BOUNCE,
        FAIL,
        /** Step aside, get it from the job, and step back. */
        FETCH
    }

    private static final int FUNCTION_BYTES = 32;

    public final ToProcess.Work work;
    final JobSender job;

    // Guarded like the WorkerCore.
    @Nullable
    Slot slot;

    int waits;
    boolean begun;
    boolean returning;
    boolean answered;
    long tookNanos;

    /** Its result waits for its actor's state to be saved. */
    boolean held;

    /** It has returned a stage, and gets its outcome from that. */
    private boolean deferred;

    /** That stage has completed. */
    boolean completed;

    /** The route that it came by; null if it is the job's. */
    DirectCallers.@Nullable Route route;

    /** Its local children that have not started. */
    @Nullable
    SequencedSet<Execution> children;

    /** It runs beside its parent, on that one's lease. */
    boolean nested;

    /** It is a child that may run beside its parent, but not beside another. */
    boolean alone;

    /** The job has interrupted it, so it starts no more children here. */
    boolean calledOff;

    /** Its waits are likely to be brief, so its CPUs are lent only once one has lasted. */
    volatile boolean patient;

    volatile boolean started;

    // Guarded like the Bypass, once it has started.
    /** It is a local child or a direct call, of which the job may never hear. */
    boolean unseen;

    /** It is a local child, or has made calls or tasks. */
    boolean involved;

    boolean usedJob;
    int directCalls;
    long straysAtStart;

    // Written by its own thread, before it finishes.
    private @Nullable FromProcess lastWord;
    private @Nullable Failure failure;

    protected Execution(JobSender job, ToProcess.Work work) {
        this.job = job;
        this.work = work;
    }

    /** Turns its results into payloads, for a message that is sent at once. */
    protected abstract List<Outcome> results();

    /** Returns whether its results are small and contain no refs. */
    protected abstract boolean isPlain();

    protected abstract void abandonResults();

    protected abstract void dropRefs();

    /** It is {@code fenced} if its actor has been stopped, so that it must soon be kept from using the cluster. */
    protected abstract void interrupt(boolean fenced);

    /** Returns the refs that the job counts as held by this worker, for having sent the work. */
    protected final List<RefId> refsReceived() {
        Payload.Inline function = work.function();
        List<RefId> captured = function == null ? List.of() : function.refs();
        if (work.arguments().isEmpty()) {
            return captured;
        }
        List<RefId> refs = new ArrayList<>(captured);
        work.arguments().forEach(argument -> refs.addAll(argument.value().refs()));
        return refs;
    }

    public final Slot slot() {
        return requireNonNull(slot);
    }

    /** A task goes back, and frees its lease. A call must keep its place, so it waits. */
    public final Remedy missed(ToProcess.Argument argument) {
        return work instanceof ToProcess.Run ? Remedy.BOUNCE : isInherited(argument) ? Remedy.FAIL : Remedy.FETCH;
    }

    /** Returns whether a value belongs to the last job of a detached actor, which ends once that is constructed. */
    private boolean isInherited(ToProcess.Argument argument) {
        return work instanceof ToProcess.Construct && argument.id().equals(work.id());
    }

    /** Starts the clock of a task that has a timeout. */
    public final void argumentsRead() {
        if (work instanceof ToProcess.Run run && run.timed()) {
            job.send(new FromProcess.Started(work.lease(), work.id()));
        }
    }

    public final void defer() {
        deferred = true;
    }

    public final boolean isDeferred() {
        return deferred;
    }

    public final void bounce() {
        lastWord = new FromProcess.Bounced(work.lease(), work.id());
    }

    /** It is {@code spoiled} if an interrupt may have broken a class that it needed. */
    public final void fail(Failure why, boolean spoiled) {
        failure = why;
        lastWord = spoiled && work instanceof ToProcess.Run ? new FromProcess.Spoiled(failedWith(why)) : null;
    }

    /** Returns whether the actor's state must go to {@link #handOver}, as this job does not have it yet. */
    public final boolean constructed(Object actor, List<String> types) {
        slot().actor = actor;
        lastWord = new FromProcess.Constructed(work.lease(), types);
        return actor instanceof Checkpointed && work.arguments().stream().anyMatch(this::isInherited);
    }

    public final void handOver(Payload state) {
        job.send(new FromProcess.Saved(work.lease(), 0, state));
    }

    /** Returns how large a state may travel inline. A detached actor that moves leaves its job's blobs behind. */
    public final int inlineStateBytes() {
        boolean moves = work instanceof ToProcess.Save save && save.batch() == 0;
        return moves && construct().detached() ? HostedActorSpec.MOST_BYTES : Payload.INLINE_BYTES;
    }

    /** Returns its one result if that can do without the job; otherwise null. */
    final Payload.@Nullable Inline plainResult() {
        return lastWord == null && failure == null && isPlain()
                ? (Payload.Inline) results().getFirst()
                : null;
    }

    final boolean hasFailed() {
        return failure != null;
    }

    final FromProcess lastWord() {
        if (lastWord != null) {
            return lastWord;
        }
        List<Outcome> outcomes = failure == null ? results() : List.of(failure);
        return work instanceof ToProcess.Save save && save.batch() > 0
                ? new FromProcess.Saved(work.lease(), save.batch(), outcomes.getFirst())
                : new FromProcess.Finished(work.lease(), work.id(), outcomes, tookNanos / 1000);
    }

    /** Answers for it now, whatever it goes on to do. */
    final void answer(Failure why) {
        answered = true;
        job.send(failedWith(why));
    }

    private FromProcess.Finished failedWith(Failure why) {
        return new FromProcess.Finished(work.lease(), work.id(), List.of(why), 0);
    }

    /** Its thread calls this after {@link WorkerCore#finish}, as dropping refs takes another lock. */
    public final void leave() {
        if (!held && (!deferred || completed)) {
            dropRefs();
        }
    }

    /** Ends work that the {@link WorkerCore} has handed back: it never started, or its result was held. */
    public final void retire() {
        if (held && answered) {
            abandonResults();
        } else if (held) {
            job.send(lastWord());
        }
        dropRefs();
    }

    final boolean hasCallerOf(Execution other) {
        return job.equals(other.job)
                && work instanceof ToProcess.Invoke mine
                && other.work instanceof ToProcess.Invoke theirs
                && mine.caller() == theirs.caller();
    }

    /** Tells calls of one function from those of most others, by the start of its encoding. */
    final long function() {
        Payload.Inline function = work.function();
        return function == null ? 0 : Arrays.hashCode(Arrays.copyOf(function.bytes(), FUNCTION_BYTES));
    }

    public final ToProcess.Construct construct() {
        return requireNonNull(slot().construct);
    }

    public final int attempt() {
        return work instanceof ToProcess.Run run ? run.attempt() : construct().incarnation();
    }

    public final @Nullable InheritedOptions inheritedOptions() {
        return work instanceof ToProcess.Run run
                ? run.inheritedOptions()
                : construct().inheritedOptions();
    }

    public final AttemptId asParent() {
        return new AttemptId(work.id(), attempt());
    }

    public final AttemptId asCaller() {
        return new AttemptId(
                work instanceof ToProcess.Run ? work.id() : construct().id(), attempt());
    }
}
