package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What jobs and the ledger tell a record. Each is safe to repeat, and is repeated until it has had its effect. */
public sealed interface ToRecord extends Message {
    /** The job that sends this is at work. If it was ended meanwhile, it is answered with {@link ToJob.Ended}. */
    record Running() implements ToRecord {}

    record JobEnded(JobId job, String reason) implements ToRecord {}

    /** Has a job's record keep the history of that job, which has ended. It answers with {@link ToLedger.Archived}. */
    record Archive(String reason, QueryResult.JobRow history) implements ToRecord {
        @Override
        public int weight() {
            return Message.capped(history.history().weight());
        }
    }

    /** Asks a job's record for the history that it keeps. It answers with {@link ToLedger.Recalled}. */
    record Recall() implements ToRecord {}

    /** No node can ever hold this detached actor. */
    record Unhostable(RefId actor, String reason) implements ToRecord {}

    record GroupEnded(RefId group, Failure why) implements ToRecord {}

    /** To a trial: its group is reserved. */
    record GroupReady(RefId group) implements ToRecord {}

    /** To a trial, which answers with {@link ToJob.Steered}. */
    record Steer(DesiredTrialState desired) implements ToRecord {
        @Override
        public int weight() {
            return desired.group().weight();
        }
    }

    /** The ledger has heard of a group, and wants the record's word on it. */
    record Audit(GroupAddress group) implements ToRecord {}

    /** Asks an actor's or a group's record for a change, or for none, and is answered with {@link ToJob.Listed}. */
    record Request(long number, Change change) implements ToRecord {
        @Override
        public int weight() {
            return 256
                    + switch (change) {
                        case Claim claim
                        when claim.hosting() != null -> claim.hosting().weight();
                        case Update update
                        when update.move() != null && update.move().state() != null ->
                            update.move().state().weight();
                        case Upgrade upgrade -> upgrade.hosting().weight();
                        case Define define -> define.definition().constructor().length;
                        default -> 0;
                    };
        }
    }

    sealed interface Change {}

    record Look() implements Change {}

    /** Takes the name if it is free. With hosting, the actor is detached, and is not the sender's. */
    record Claim(RefId actor, int callRetries, @Nullable HostedActorSpec hosting) implements Change {}

    /**
     * The owner says where its actor is.
     *
     * @param move present if a detached actor has lost its process, and may start again
     */
    record Update(ActorListing listing, @Nullable Move move) implements Change {}

    record Kill(RefId actor) implements Change {}

    /** Gives a detached actor the constructor and the code of this spec. It is repeated until it is {@link RecordAnswer.Upgraded}. */
    record Upgrade(RefId id, HostedActorSpec hosting) implements Change {}

    /** From its owner: the actor could not be saved for its upgrade, and goes on. */
    record Unsaved(String why) implements Change {}

    /**
     * Makes a kind of entities, or moves it to this definition.
     *
     * @param startedMs when the driver started that brought the job's code, since the epoch; zero for a detached actor
     */
    record Define(KindDefinition definition, long startedMs, boolean byDriver) implements Change {}

    /** Calls wait for these shards. */
    record Want(List<Integer> shards) implements Change {}

    record Hosting(ShardReport report) implements Change {}

    /** Opens a group, if its name is free. */
    record Open(GroupSpec spec) implements Change {}

    record Close(RefId group) implements Change {}

    /**
     * How a detached actor starts again.
     *
     * @param state null if it has saved none. If it is stored, the sender keeps it until the heads have it.
     * @param free whether it uses up no restart
     * @param apart whether it has lost a JVM that it shared, and so gets its own
     * @param upgraded whether it has stopped for an upgrade
     */
    record Move(@Nullable Payload state, boolean free, boolean apart, boolean upgraded) {
        public Move(@Nullable Payload state, boolean free) {
            this(state, free, false, false);
        }
    }

    /**
     * Answers {@link ToLedger.OfKind}.
     *
     * @param open some of the nodes that could hold a host
     * @param leaving those of the kind's nodes that are being drained
     */
    record HostNodes(List<HostNode> open, List<NodeId> leaving) implements ToRecord {}

    /** A node is {@code scaled} if the autoscaler would remove it once it is idle. */
    record HostNode(NodeId id, String name, boolean hasRoom, boolean scaled) {}

    /**
     * The provider has launched or stopped an instance, unless there is an error.
     *
     * @param queued what the launch waits for in a batch system's queue; null if it does not wait
     */
    record Provisioned(
            String launch,
            boolean stopped,
            @Nullable String error,
            @Nullable String queued) implements ToRecord {}
}
