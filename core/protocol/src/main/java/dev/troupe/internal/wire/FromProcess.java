package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

public sealed interface FromProcess extends Message {
    /** Starts a task. The sender holds each of its results once, and is told their outcomes. */
    record Submit(
            RefId id,
            Invocation invocation,
            int results,
            List<RefId> after,
            TaskOptions options,
            @Nullable AttemptId parent)
            implements FromProcess {
        @Override
        public int weight() {
            return 128 + invocation.weight() + 24 * after.size();
        }
    }

    /**
     * Calls an actor.
     *
     * @param invocation null to wait only until the actor is constructed
     * @param caller whose calls this one follows; null for the process's own
     */
    record Call(
            RefId id,
            ActorAddress actor,
            @Nullable Invocation invocation,
            @Nullable AttemptId caller) implements FromProcess {
        @Override
        public int weight() {
            return 128 + (invocation == null ? 0 : invocation.weight());
        }
    }

    /** Calls an entity. The sender holds the result once, and is told its outcome. */
    record CallEntity(
            RefId id,
            EntityCall call,
            String site,
            @Nullable AttemptId parent) implements FromProcess {
        @Override
        public int weight() {
            return 64 + call.weight();
        }
    }

    /** A host's last word on a call. With no outcome, the shard is no longer there, and the call must be sent again. */
    record EntityAnswer(RefId id, @Nullable Outcome outcome) implements FromProcess {
        @Override
        public int weight() {
            return 32 + (outcome == null ? 0 : outcome.weight());
        }
    }

    /** Looks for a cycle of waits, from the entity that the last of these waits for. It may be lost. */
    record Probe(String kind, String key, List<EntityCall.Wait> waits) implements FromProcess {}

    /** Likewise from the ref that the last of these waits for, which may be a task's or an actor's. */
    record Trace(List<EntityCall.Wait> waits) implements FromProcess {}

    /** Starts an actor again with another constructor. The sender holds the result once, and is told its outcome. */
    record Upgrade(RefId id, ActorAddress actor, Invocation constructor, JvmProfile profile) implements FromProcess {
        @Override
        public int weight() {
            return 128 + constructor.weight();
        }
    }

    /**
     * A stream's next value.
     *
     * @param digest of this value and all before it
     * @param lasting it contains nothing that ends with the job
     */
    record Emitted(RefId task, int epoch, Payload value, long digest, boolean lasting) implements FromProcess {
        @Override
        public int weight() {
            return 48 + value.weight();
        }
    }

    /** A reader's copy of a stream is closed; or, with no reader, the stream is, for good. */
    record CloseStream(RefId stream, @Nullable RefId reader) implements FromProcess {}

    /** A call has returned a stage, and no longer keeps its actor from others. */
    record Deferred(LeaseId lease, RefId task) implements FromProcess {}

    /** Like {@link Submit}, for a child that is running already, on the lease of its parent. */
    record Nested(Submit submit, LeaseId lease) implements FromProcess {
        @Override
        public int weight() {
            return submit.weight();
        }
    }

    /** Asks to call an actor directly. Until it closes the route, the sender sends the job no call to that actor. */
    record OpenRoute(RefId route, RefId actor) implements FromProcess {}

    /** Answers {@link ToProcess.Admit}. The address is null if the worker cannot listen. */
    record Admitted(RefId route, @Nullable WorkerAddress address) implements FromProcess {}

    /** Answers {@link ToProcess.Listen}, unless the worker cannot. */
    record Listening(WorkerAddress address) implements FromProcess {}

    /** As {@link ToProcess.Express}, the other way. */
    record Express(long number, long acknowledged, List<FromProcess> messages) implements FromProcess {
        @Override
        public int weight() {
            return 16 + Message.weightOf(messages);
        }
    }

    /** Calls on a route have had no answer for a while. */
    record Stalled(RefId route) implements FromProcess {}

    /** Hands the job the calls that went by a route and have no outcome yet, in order. Each may have started. */
    record CloseRoute(RefId route, List<Call> calls) implements FromProcess {
        @Override
        public int weight() {
            return 32 + Message.weightOf(calls);
        }
    }

    /** Counts the direct calls and local children that have succeeded unseen since the last count. */
    record Tally(long succeeded, long micros, TimeHistogram runTimes) implements FromProcess {}

    /** Starts an actor that has no name. The sender holds it once. */
    record Spawn(
            RefId id,
            Invocation constructor,
            ActorOptions options,
            @Nullable AttemptId parent) implements FromProcess {
        public Spawn(RefId id, Invocation constructor, ActorOptions options) {
            this(id, constructor, options, null);
        }

        @Override
        public int weight() {
            return 128 + constructor.weight();
        }
    }

    /** Makes an outcome known to the job. The sender holds it once. */
    record Put(RefId id, Outcome outcome) implements FromProcess {
        @Override
        public int weight() {
            return 32 + outcome.weight();
        }
    }

    /** Like {@link Put}, for a large function of which the driver has a copy, and can store again if it is lost. */
    record Spooled(RefId id, Payload.Stored function) implements FromProcess {}

    record Restored(RefId id, Outcome outcome) implements FromProcess {}

    /**
     * Answers {@link ToProcess.LookUp}.
     *
     * @param entry the name of the task's entry; null if an argument could not be read just now
     * @param results empty if there is no such entry
     * @param why the reason that there are no results, which follows "as" in a sentence
     * @param survey the files that the node must add to the key, if it has yet to
     */
    record LookedUp(
            RefId task, @Nullable String entry, List<Outcome> results, String why, JobReply.@Nullable Survey survey)
            implements FromProcess {
        /** In place of an entry: the task can have none. */
        public static final String NO_ENTRY = "";

        /** In place of an entry: its name depends on the node that runs the task. */
        public static final String ASK_THE_NODE = "?";

        public LookedUp(RefId task, @Nullable String entry, List<Outcome> results) {
            this(task, entry, results, "");
        }

        public LookedUp(RefId task, @Nullable String entry, List<Outcome> results, String why) {
            this(task, entry, results, why, null);
        }
    }

    /** Answers {@link ToProcess.Keep}, whether or not that worked. */
    record Kept(long ticket) implements FromProcess {}

    /** Makes one ref of many. The sender holds it once. */
    record Gather(RefId id, List<RefId> parts) implements FromProcess {
        @Override
        public int weight() {
            return 32 + 24 * parts.size();
        }
    }

    /** Makes a ref that succeeds once the group is reserved. The sender holds it once, and is told its outcome. */
    record AwaitGroup(RefId id, GroupAddress group) implements FromProcess {}

    record Floor(List<Amounts> bundles) implements FromProcess {}

    /** A stack; or a recording, or why there is none. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    record Dumped(long ticket, String text, byte[] recording) implements FromProcess {
        public Dumped(long ticket, String text) {
            this(ticket, text, new byte[0]);
        }

        @Override
        public int weight() {
            return 32 + text.length() + recording.length;
        }
    }

    record Watch(RefId id) implements FromProcess {}

    /**
     * Lets go of a ref.
     *
     * @param holds how often the sender has been given it, so that one that is on its way to the sender still counts
     */
    record Release(RefId id, int holds) implements FromProcess {}

    record Cancel(RefId id) implements FromProcess {}

    /** Kills an actor that has no name. */
    record Kill(RefId actor) implements FromProcess {}

    /** Comes before the write, so that the blob is freed if the sender dies before a payload names it. */
    record Writing(BlobId blob, NodeId node) implements FromProcess {}

    /** No payload will name this blob after all. */
    record Abandon(BlobId blob) implements FromProcess {}

    record Ask(long request, JobRequest question) implements FromProcess {
        @Override
        public int weight() {
            return switch (question) {
                case JobRequest.Claim claim -> claim.spawn().weight();
                case JobRequest.DefineKind define -> 256 + define.constructor().length;
                case JobRequest.Keep keep -> 64 + Outcome.weightOf(keep.results());
                case JobRequest.OpenGroup open -> open.spec().weight();
                case JobRequest.Report report -> report.report().weight();
                default -> 64;
            };
        }
    }

    /** Whole lines of output, from the given task or actor if that is known. */
    record Printed(@Nullable RefId work, boolean error, String text) implements FromProcess {
        @Override
        public int weight() {
            return 32 + text.length();
        }
    }

    /** A task that has a timeout has begun. */
    record Started(LeaseId lease, RefId task) implements FromProcess {}

    /**
     * A task or a call has ended, or a constructor has failed.
     *
     * @param outcomes one for each result, or one failure for all
     */
    record Finished(LeaseId lease, RefId task, List<Outcome> outcomes, long micros) implements FromProcess {
        @Override
        public int weight() {
            return 48 + Outcome.weightOf(outcomes);
        }
    }

    /**
     * A task has failed on a class whose initializer an interrupt may have broken. The node reads this too, and gives
     * the worker no more leases.
     */
    record Spoiled(Finished failed) implements FromProcess {
        @Override
        public int weight() {
            return failed.weight();
        }
    }

    /** This work did not start, and will not. */
    record Bounced(LeaseId lease, RefId task) implements FromProcess {}

    /** An actor's state after a batch of calls, or why there is none. Their results wait for {@link ToProcess.Recorded}. */
    record Saved(LeaseId lease, long batch, Outcome state) implements FromProcess {
        @Override
        public int weight() {
            return 48 + state.weight();
        }
    }

    /** An actor is ready for calls. Its types are the names of its class and all that it extends or implements. */
    record Constructed(LeaseId lease, List<String> types) implements FromProcess {}

    /** The work on a lease has begun a Troupe wait, or ended it. The node reads this too, and lends the CPUs. */
    record Blocked(LeaseId lease, boolean blocked) implements FromProcess {}

    /** The last thread of a stopped actor has left it, or a spare lease is no longer used. */
    record Stopped(LeaseId lease) implements FromProcess {}

    /** A trial's desired state, which the job repeats to it until another replaces it or its group has ended. */
    record Steer(DesiredTrialState desired) implements FromProcess {}

    record Verdict(long ticket, JobReply reply) implements FromProcess {}

    /** From the driver: how an experiment stands. */
    record Show(JobHistory.Experiment experiment) implements FromProcess {}
}
