package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What nodes, jobs and records tell the ledger. All of it is said again to a new one. */
public sealed interface ToLedger extends Message {
    /** A lease, with the bundle that it is in, if any, and the numbers of its GPUs on the node. */
    record HeldLease(
            LeaseId id, JobId job, Shape shape, @Nullable BundleId bundle, List<Integer> gpus, boolean lent) {}

    record HeldBundle(BundleId id, Amounts amounts, List<Integer> gpus, boolean committed, boolean released) {}

    /** A node's first message to each ledger, marked if it has had no other. Later ones say what has changed. */
    record Report(NodeSpec node, List<HeldBundle> bundles, List<HeldLease> leases, boolean isFirst)
            implements ToLedger {
        @Override
        public int weight() {
            return 512 + 128 * (bundles.size() + leases.size());
        }
    }

    /** A lease was given back, was refused, or ended with its worker. */
    record LeaseEnded(LeaseId lease) implements ToLedger {}

    record BundleHeld(BundleId bundle) implements ToLedger {}

    /** A bundle was refused, or is released and empty. Each offer ends with exactly one of these. */
    record BundleEnded(BundleId bundle) implements ToLedger {}

    record AwaitGroup(GroupAddress group) implements ToLedger {}

    /** A record declares its open group. So does the job that opens one, if it does not wait for the record. */
    record WantGroup(GroupSpec spec) implements ToLedger {
        @Override
        public int weight() {
            return spec.weight();
        }
    }

    /** A record or a job says why a group has ended; or a record, with no reason, that it has not heard of the group. */
    record DropGroup(GroupAddress group, @Nullable Failure why) implements ToLedger {}

    /** A job has closed a group of its own, of which it has told no record. */
    record DropUnrecorded(GroupAddress group) implements ToLedger {}

    record Lent(LeaseId lease, boolean lent) implements ToLedger {}

    /** The node holds something for this job, and must hear when it has ended. It {@code hosts} a detached actor's. */
    record Serves(JobId job, boolean hosts) implements ToLedger {
        public Serves(JobId job) {
            this(job, false);
        }
    }

    /** The node has seen this member removed, perhaps before this ledger began. */
    record Removed(NodeId node) implements ToLedger {}

    /** An earlier ledger has ended this job. */
    record AlreadyEnded(JobId job) implements ToLedger {}

    /** A driver's link has closed. It may attach again within the grace. */
    record Detached(JobId job, DriverRoute route, long graceMs) implements ToLedger {}

    /**
     * A job's first message, repeated after each attachment.
     *
     * @param movable whether the job can outlive the node that it is attached to
     */
    record Register(DriverRoute route, boolean movable) implements ToLedger {}

    /**
     * How many leases of a shape the job could use, those that it holds included.
     *
     * @param priority that of its most urgent waiting work
     * @param depth how deeply nested its waiting work is; deeper work is served first, as parents wait for it
     * @param brief whether the leases that it has will finish the work before a new node could come
     * @param near nodes that hold large arguments of its waiting work
     */
    record Demand(Shape shape, int leases, int priority, int depth, List<NodeId> near, boolean brief)
            implements ToLedger {}

    /** The job has dealings with this node, and must hear if it is gone already. */
    record Uses(NodeId node) implements ToLedger {}

    /** What is new in the job's history, at a time on the job's clock. The histograms are of its whole life. */
    record Progress(long clockMs, JobHistory news, TimeHistogram queueTimes, TimeHistogram runTimes)
            implements ToLedger {
        @Override
        public int weight() {
            return Message.capped(news.weight());
        }
    }

    record Finish() implements ToLedger {}

    record Inquire(long ticket, Query query) implements ToLedger {}

    record Surveyed(long ticket, QueryResult part) implements ToLedger {
        @Override
        public int weight() {
            return part.weight();
        }
    }

    /**
     * A record wants to hear when this job has ended, and has these actors of it killed.
     *
     * @param hosted the job runs in a node, so it is gone if no node has it
     * @param upgraded an actor of it that is to be upgraded
     */
    record Follow(
            JobId job,
            List<RefId> killed,
            boolean hosted,
            @Nullable RefId upgraded) implements ToLedger {
        public Follow(JobId job, List<RefId> killed) {
            this(job, killed, false, null);
        }
    }

    /**
     * A kind's record says how its entities stand.
     *
     * @param host what a host needs, if the record wants to hear of {@link ToRecord.HostNodes}
     */
    record OfKind(
            KindCounts counts,
            List<NodeId> nodes,
            List<JobId> jobs,
            @Nullable Shape host) implements ToLedger {}

    /** The calls are those since the record was last recovered. It is owing if a {@link ShardReport} says so. */
    record KindCounts(
            String kind,
            String state,
            int version,
            long entities,
            long inMemory,
            long calls,
            boolean owing,
            @Nullable String trouble) {}

    /** A durable job's record asks where its driver could run, and about the head that has it. It also has an attempt's job ended. */
    record FindHeads(@Nullable NodeId current, @Nullable JobId abandoned) implements ToLedger {}

    record Archived(JobId job) implements ToLedger {}

    /** What a job's record keeps of it; null if it ended before any ledger had its history. */
    record Recalled(JobId job, QueryResult.@Nullable JobRow history) implements ToLedger {
        @Override
        public int weight() {
            return history == null ? 64 : Message.capped(history.history().weight());
        }
    }

    /** A record wants a job started for its detached actor. The request lapses unless it is repeated. */
    record Host(HostedActorSpec hosting) implements ToLedger {
        @Override
        public int weight() {
            return hosting.weight();
        }
    }

    /** What the job wants the cluster to be able to hold. */
    record Floor(List<Amounts> bundles) implements ToLedger {
        @Override
        public int weight() {
            return 64 * (1 + bundles.size());
        }
    }

    /** The drain that a node is under, or why it is under none. */
    record DrainIs(@Nullable Drain drain, @Nullable String refusal, boolean answersCordon) implements ToLedger {}

    /** The node is leaving. Nothing runs on it, and every job has heard the last of what did. */
    record Emptied() implements ToLedger {}

    /**
     * The job's detached actor goes on, in spite of {@link ToJob.Stopping}.
     *
     * @param unsaved why its state could not be saved; null if it has none to save
     */
    record Stays(@Nullable String unsaved) implements ToLedger {}

    /** A head's answer to {@link ToNode.KeepState}. */
    record StateKept(JobId job, Kept how) implements ToLedger {}

    enum Kept {
        NOWHERE,
        ON_DISK,
        IN_STORE_TOO
    }

    /** An actor's record no longer needs this state. */
    record DropState(BlobId state) implements ToLedger {}

    /**
     * The deadline of a node's drain has ended something. The node says so first, and then its job, which knows its name.
     *
     * @param key the same in both reports
     * @param what empty if the job knows that nothing ran there
     */
    record Killed(NodeId node, String key, String what) implements ToLedger {}

    /** How many primary copies the node is fetching from nodes that are leaving. */
    record Transfers(int count) implements ToLedger {}

    /** The submitted jobs whose drivers are processes on the node. */
    record Submitted(List<JobId> jobs) implements ToLedger {}
}
