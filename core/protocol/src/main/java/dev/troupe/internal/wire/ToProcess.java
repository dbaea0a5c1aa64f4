package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a job tells a driver or a worker. The receiver holds each ref inside each payload once. */
public sealed interface ToProcess extends Message {
    record Resolved(RefId id, Outcome outcome) implements ToProcess {
        @Override
        public int weight() {
            return 32 + outcome.weight();
        }
    }

    record Answer(long request, JobReply reply) implements ToProcess {
        @Override
        public int weight() {
            return 64
                    + switch (reply) {
                        case JobReply.Informed informed -> informed.finding().weight();
                        case JobReply.Items batch ->
                            batch.items().stream().mapToInt(StreamItem::weight).sum();
                        default -> 0;
                    };
        }
    }

    /** Unreachable refs may be holding something that is needed: collect garbage. */
    record Collect() implements ToProcess {}

    /** While the job is full, the process must ask {@link JobRequest.Capacity} before each task or call that it submits. */
    record Full(boolean full) implements ToProcess {}

    /** Has the driver store a spooled function again. It contains these refs, which the receiver does not hold. */
    record Restore(RefId id, List<RefId> refs) implements ToProcess {}

    /** The driver's copy of a function is no longer needed. */
    record Unspool(RefId id) implements ToProcess {}

    /**
     * Has the driver look for a task's results in its cache. It does not hold the inputs, which contain no refs.
     *
     * @param inputs the function, and then its arguments
     * @param node the parts of the key that a node knows; null until one is about to run the task
     */
    record LookUp(
            RefId task,
            String settings,
            List<Payload> inputs,
            @Nullable Map<String, String> node) implements ToProcess {}

    /** Has the driver put results in its cache, under the name that it gave when it missed them. */
    record Keep(long ticket, String entry, List<Payload> results) implements ToProcess {}

    record Output(boolean error, String text) implements ToProcess {}

    /** The job has ended. Only the driver is told; workers are stopped. */
    record Over(String reason) implements ToProcess {}

    /** An argument's value, with its id, by which the worker can ask for it again. */
    record Argument(RefId id, Payload value) {}

    /** Work for a worker. The function is null if it is the value of the first argument. */
    sealed interface Work extends ToProcess {
        LeaseId lease();

        RefId id();

        Payload.@Nullable Inline function();

        List<Argument> arguments();

        /** Returns its submitter's context for logging. */
        default Map<String, String> context() {
            return Map.of();
        }

        @Override
        default int weight() {
            Payload.Inline function = function();
            long weight = 48L + (function == null ? 0 : function.weight());
            for (int i = 0; i < arguments().size(); i++) {
                weight += 24L + arguments().get(i).value().weight();
            }
            return Message.capped(weight);
        }
    }

    /** What a durable job records of a task. */
    enum Recording {
        NONE,
        RESULTS,
        START_AND_RESULTS
    }

    /** Runs a task once those before it on the lease have finished. If it is timed, its start is reported. If it is cached, it asks to {@link JobRequest.Keep} its results. */
    record Run(
            LeaseId lease,
            RefId id,
            Payload.@Nullable Inline function,
            List<Argument> arguments,
            Invocation.Form form,
            int results,
            int attempt,
            boolean timed,
            boolean cached,
            Recording recording,
            @Nullable InheritedOptions inheritedOptions,
            Map<String, String> context)
            implements Work {}

    /**
     * Makes an actor on the lease.
     *
     * @param lends whether the lease has CPUs; only then are its waits reported
     * @param restores whether the last argument is not the constructor's, but a state that the actor saved
     * @param restarts whether it may be constructed again after a crash
     * @param detached whether it outlives the job, so that its state can hold no refs
     * @param kind the entities that it hosts, in which case the function is their constructor
     */
    record Construct(
            LeaseId lease,
            RefId id,
            Payload.@Nullable Inline function,
            List<Argument> arguments,
            int incarnation,
            int concurrency,
            boolean lends,
            @Nullable InheritedOptions inheritedOptions,
            boolean restores,
            boolean restarts,
            boolean detached,
            @Nullable String kind)
            implements Work {}

    /**
     * Calls an actor.
     *
     * @param caller equal for calls that must start in order; others may rarely share it
     */
    record Invoke(
            LeaseId lease,
            RefId id,
            Payload.@Nullable Inline function,
            List<Argument> arguments,
            Invocation.Form form,
            int caller,
            Map<String, String> context)
            implements Work {}

    /**
     * Has an actor save its state once the calls before this have finished.
     *
     * @param batch zero if the actor moves, and takes no further calls; otherwise the worker has ordered this itself
     * @param forUpgrade if so, a detached actor saves by the names of its fields
     * @param mayStay if so, the actor goes on if it cannot be saved, and later calls wait to see
     */
    record Save(LeaseId lease, RefId id, long batch, boolean forUpgrade, boolean mayStay) implements Work {
        public Save(LeaseId lease, RefId id, long batch) {
            this(lease, id, batch, false, false);
        }

        @Override
        public Payload.@Nullable Inline function() {
            return null;
        }

        @Override
        public List<Argument> arguments() {
            return List.of();
        }
    }

    /** Lets the tasks on a lease run their own children of this shape there; or, with no shape, no longer. */
    record Nest(LeaseId lease, @Nullable Shape shape) implements ToProcess {}

    /**
     * Gives the tasks on a lease a second one of the same shape, for the resources of a child that are not CPUs. Nothing runs
     * on it. The worker lends its CPUs, and gives it back with {@link FromProcess.Stopped}.
     */
    record Spare(LeaseId lease, LeaseId spare) implements ToProcess {}

    /** Has the worker listen for its driver's express lane. */
    record Listen() implements ToProcess {}

    /** A batch that takes the express lane, or is repeated through the node. An empty one ends a relayed batch. */
    record Express(long number, long acknowledged, List<ToProcess> messages) implements ToProcess {
        @Override
        public int weight() {
            return 16 + Message.weightOf(messages);
        }
    }

    /** Has the worker take direct calls to the actor on a lease, from its own node or from another. */
    record Admit(LeaseId lease, RefId route, boolean remote) implements ToProcess {}

    /**
     * A route is open. Said again, before anything else, once the job has sent the actor more calls.
     *
     * @param after how many calls the job has sent to the lease
     */
    record Routed(RefId route, WorkerAddress address, LeaseId lease, long after) implements ToProcess {}

    /** Has the caller close a route. */
    record Reroute(RefId route) implements ToProcess {}

    /** Ends a route. These calls are the job's now: each runs unless it has come by the route, and is reported. */
    record TakeOver(RefId route, List<Invoke> calls) implements ToProcess {
        @Override
        public int weight() {
            return 32 + Message.weightOf(calls);
        }
    }

    /**
     * Calls an entity in the shard that this worker hosts in the given epoch.
     *
     * @param number counts the job's calls to the shard, and stays the same if the call is sent again
     * @param floor the job has the outcomes of all its calls before this one
     * @param fromHost the job is that of a host, whose own entities may be waiting
     * @param known the call must not run, as it may have run before: only a remembered outcome will do
     */
    record CallEntity(RefId id, EntityCall call, long epoch, long number, long floor, boolean fromHost, boolean known)
            implements ToProcess {
        @Override
        public int weight() {
            return 64 + call.weight();
        }
    }

    record Probe(String key, List<EntityCall.Wait> waits) implements ToProcess {}

    /** If the task or the call that the last of these waits for is here, the search for a cycle goes on from what holds that up. */
    record Trace(List<EntityCall.Wait> waits) implements ToProcess {}

    record Recorded(LeaseId lease, long batch) implements ToProcess {}

    /** Interrupts a task or a call, or finishes it unstarted. */
    record Interrupt(LeaseId lease, RefId task) implements ToProcess {}

    /** Asks for the stack of a task, or of all that runs in an actor; or, for some seconds, for a recording of their JVM. */
    record Dump(long ticket, LeaseId lease, RefId work, int seconds) implements ToProcess {}

    /** Bounces the tasks that wait on a lease. */
    record Revoke(LeaseId lease) implements ToProcess {}

    /** Ends the actor on a lease. One that is not killed is moving, or has no handle left. */
    record Stop(LeaseId lease, boolean killed) implements ToProcess {}

    /** Only the driver is told. */
    record OfTrial(TrialUpdate news) implements ToProcess {}
}
