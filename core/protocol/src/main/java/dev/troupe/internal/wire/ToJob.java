package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

public sealed interface ToJob extends Message {
    /** A node's first message. */
    record Greeting(NodeSpec node) implements ToJob {}

    /** From the node that the driver is attached to. */
    record LedgerIs(LedgerId ledger) implements ToJob {}

    record Leased(LeaseId lease, Shape shape, WorkerId worker) implements ToJob {}

    /** Asks for a lease back at its next task boundary. */
    record Recall(LeaseId lease) implements ToJob {}

    record FromWorker(WorkerId worker, List<FromProcess> messages) implements ToJob {
        @Override
        public int weight() {
            return 16 + Message.weightOf(messages);
        }
    }

    /** A worker has ended, and its leases with it. Nothing more comes from it. */
    record WorkerLost(WorkerId worker, String cause, Loss loss) implements ToJob {}

    /**
     * The node is running out of memory, and this worker holds most. If the node is lost now, the worker is to blame.
     *
     * @param how the figures, in words; null once the danger has passed
     */
    record Overrunning(WorkerId worker, @Nullable String how) implements ToJob {}

    /** A worker has neither answered nor run for {@link #NOTICED_AFTER_MS}, or does so again. */
    record Frozen(WorkerId worker, boolean frozen) implements ToJob {
        public static final long NOTICED_AFTER_MS = 2000;
    }

    /** Comes before the loss of a worker that had other jobs' actors too. */
    record Shared(WorkerId worker) implements ToJob {}

    /** How a worker ended, which decides what its work is charged. */
    enum Loss {
        /** Something that ran in it may be to blame. */
        CRASHED,
        WITH_ITS_NODE,
        /** The deadline of a drain had passed, or it was pre-empted with its node. */
        EVICTED,
        /** Only its end could stop a killed actor. Its other work is treated as if it had been evicted. */
        WITH_A_KILLED_ACTOR,
        /** None of the work that it has not answered for had started. */
        IDLE
    }

    record Copied(BlobId blob) implements ToJob {}

    record Dropped(BlobId blob) implements ToJob {}

    /** A node's store is short of room. */
    record Pressed() implements ToJob {}

    record NodeGone(NodeId node, Loss loss) implements ToJob {}

    /** No node could hold this shape, and none that could is to be hoped for. */
    record Unfit(Shape shape, String reason) implements ToJob {}

    /** The nodes for this shape have as many tasks as they may, all blocked. Repeated while that lasts. */
    record Crowded(Shape shape) implements ToJob {}

    /** The lease's bundle is to be given up: move its work if that loses nothing. Repeated while that lasts. */
    record Vacate(LeaseId lease) implements ToJob {}

    record Warning(String text) implements ToJob {}

    /** A group is reserved, or has ended with the given failure. */
    record GroupIs(GroupAddress group, @Nullable Failure ended) implements ToJob {}

    /** A broken group is not likely to be whole again. Those who wait for that fail, and what runs in it goes on. */
    record GroupStuck(GroupAddress group, Failure why) implements ToJob {}

    /** Another job has killed one of this job's named actors. */
    record ActorKilled(RefId actor) implements ToJob {}

    /** This job's detached actor is to save its state by the names of its fields, and move. */
    record Upgrading(RefId actor) implements ToJob {}

    record Ended(String reason) implements ToJob {}

    /** Asks for the job's part of a finding. */
    record Survey(long ticket, Query query) implements ToJob {}

    record Found(long ticket, QueryResult finding) implements ToJob {
        @Override
        public int weight() {
            return finding.weight();
        }
    }

    /** A record's answer to any request: the actor that it holds now, or the group if that is open or the request was to open one. */
    record Listed(
            long request,
            @Nullable ActorListing listing,
            @Nullable GroupSpec group,
            @Nullable RecordAnswer more) implements ToJob {
        public Listed(long request, @Nullable ActorListing listing, @Nullable GroupSpec group) {
            this(request, listing, group, null);
        }
    }

    /** Answers {@link ToNode.Locate}, from the node that runs the actor. */
    record Located(String name, ActorListing listing) implements ToJob {}

    /** A record's head cannot write its journal, so requests to it may go unanswered. */
    record Unwritable(String reason) implements ToJob {}

    /** The node's actors should move to other nodes; or, if not draining, it stays after all. */
    record Draining(boolean draining) implements ToJob {}

    /** To the job of a detached actor: the deadline has passed, and its node waits for it to end. */
    record Overdue() implements ToJob {}

    /**
     * The cluster is about to stop, so this job's detached actor must leave its state with the heads.
     *
     * @param force whether one that cannot is ended; otherwise the job answers {@link ToLedger.Stays}
     */
    record Stopping(long graceMs, boolean force) implements ToJob {}

    /** The heads are copying the large state that this job has left, or are done with that. */
    record Keeping(boolean done) implements ToJob {}

    /** The node is about to leave: move the primary copies that are on it to some of these. */
    record HandOver(long round, List<NodeId> recipients) implements ToJob {}

    /** The blob is pinned on the sender now, unless there is a refusal. */
    record Adopted(BlobId blob, @Nullable String refusal) implements ToJob {}

    record Steered(TrialUpdate.Order order) implements ToJob {}
}
