package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

public sealed interface ToNode extends Message {
    /** A job's first message. */
    record Introduce(Code code, JvmProfile profile) implements ToNode {
        @Override
        public int weight() {
            return 128 * (1 + code.entries().size());
        }
    }

    record Deliver(WorkerId worker, List<ToProcess> messages) implements ToNode {
        @Override
        public int weight() {
            return 16 + Message.weightOf(messages);
        }
    }

    record Return(LeaseId lease) implements ToNode {}

    /** Ends a worker whose work ignores an interrupt. */
    record EndWorker(WorkerId worker) implements ToNode {}

    /** Gives a worker no more leases, and stops it with its last. */
    record RetireWorker(WorkerId worker) implements ToNode {}

    /** A named actor takes calls on this lease; or, with no listing, it no longer does. */
    record Advertise(LeaseId lease, String name, @Nullable ActorListing listing) implements ToNode {}

    /** Asks all nodes for actors whose records are silent. It is posted to the job's own node, which passes it on. */
    record Locate(List<String> names) implements ToNode {}

    /** Whether the tasks on a lease may run again if their worker is ended. They may until this says otherwise. */
    record Retriable(LeaseId lease, boolean retriable) implements ToNode {}

    record Free(BlobId blob) implements ToNode {}

    /** A copy's primary is lost, so it is the primary now. */
    record Promote(BlobId blob) implements ToNode {}

    /** A ledger's first message, which asks for a report. */
    record Hello() implements ToNode {}

    /** The ledger has the node's report, so the node is part of what users see. */
    record Admitted() implements ToNode {}

    /**
     * Offers a lease to a job. The node may refuse.
     *
     * @param hosting if present, the job does not exist yet, and the node runs it for a detached actor
     */
    record Grant(
            ToLedger.HeldLease lease,
            DriverRoute route,
            @Nullable HostedActorSpec hosting) implements ToNode {
        @Override
        public int weight() {
            return 128 + (hosting == null ? 0 : hosting.weight());
        }
    }

    /** Has the node ask for a task's lease back. */
    record Recall(LeaseId lease) implements ToNode {}

    /** Offers a bundle. The node says that it holds it, or that it has ended. */
    record Reserve(BundleId bundle, Amounts amounts, List<Integer> gpus) implements ToNode {}

    /** Every bundle of the group is held. */
    record Commit(BundleId bundle) implements ToNode {}

    /** Ends a bundle as soon as no lease is left in it. */
    record Release(BundleId bundle) implements ToNode {}

    /** Fetch this code now, so that it outlives the nodes that have it. */
    record Keep(Code code) implements ToNode {}

    /**
     * Has a head write a detached actor's state to its disk, unless it is there, and from there to its store.
     *
     * @param copy what the state is called in the store, as a blob of the actor's next job
     */
    record KeepState(HostedActorSpec.LargeState state, BlobId copy) implements ToNode {}

    record DropState(BlobId state) implements ToNode {}

    record JobMoved(JobId job, DriverRoute route) implements ToNode {}

    record JobEnded(JobId job, String reason) implements ToNode {}

    /** Asks for the node's part of a finding. */
    record Survey(long ticket, boolean withBlobs) implements ToNode {}

    /** Asks what the node really uses. */
    record Measure(long ticket) implements ToNode {}

    record Found(long ticket, QueryResult finding) implements ToNode {
        @Override
        public int weight() {
            return finding.weight();
        }
    }

    /** Begins the node's removal. It is answered with {@link ToLedger.DrainIs}. */
    record Cordon(Drain drain) implements ToNode {}

    /** The nodes that could take a cordoned node's objects, the best first. */
    record Recipients(List<NodeId> nodes) implements ToNode {}

    /** Fetch this blob and pin it, as its primary copy's node is leaving. */
    record Adopt(BlobId blob, long size, List<NodeId> sources) implements ToNode {}

    /** A detached actor's state would be lost with the node, so its drain should be called off. */
    record CannotLeave(String why) implements ToNode {}

    /** The job has nothing left on the node, unless there is a refusal. */
    record HandedOver(long round, @Nullable String refusal) implements ToNode {}

    /**
     * From the autoscaler to a head: have the provider launch this type or, with no type, stop the launch.
     *
     * @param inquiry the provider has accepted the launch, and is only asked how it stands
     */
    record Provision(String launch, @Nullable String type, int nodes, boolean inquiry) implements ToNode {
        public Provision(String launch, @Nullable String type) {
            this(launch, type, 1, false);
        }
    }
}
