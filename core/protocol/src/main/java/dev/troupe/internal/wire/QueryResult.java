package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The answer to a {@link Query}, or one job's or node's part of it. */
public sealed interface QueryResult {
    default int weight() {
        return 1024;
    }

    /** The trouble says why a sole head cannot write its journal. */
    record Status(
            List<NodeStatus> nodes,
            List<Pending> pending,
            @Nullable String journalTrouble) implements QueryResult {
        public Status(List<NodeStatus> nodes, List<Pending> pending) {
            this(nodes, pending, null);
        }

        @Override
        public int weight() {
            return NodeStatus.weightOf(nodes) + 1024 * (1 + pending.size());
        }
    }

    /**
     * Tasks, actors or a group that wait for resources.
     *
     * @param job null for a detached group
     * @param resources what each wants; for a group, all its bundles together
     */
    record Pending(@Nullable JobId job, String kind, int count, Amounts resources, WaitReason reason) {}

    /** The objects of some jobs and the stores of some nodes. The silent ones did not answer in time. */
    record Objects(List<ObjectRow> objects, List<StoreRow> stores, List<String> silent) implements QueryResult {
        @Override
        public int weight() {
            long blobs = stores.stream()
                    .mapToLong(store -> 2 + store.report().blobs().size())
                    .sum();
            return Message.capped(64 + 256L * objects.size() + 64 * blobs);
        }
    }

    /** A value that a job keeps. It has no blob if it is small, and lies in the driver's heap. */
    record ObjectRow(RefId id, long size, @Nullable BlobId blob, List<String> holders) {}

    record StoreRow(String node, StoreReport report) {}

    record Uses(List<NodeUse> nodes, List<String> silent) implements QueryResult {
        @Override
        public int weight() {
            return Message.capped(64 + nodes.stream().mapToLong(NodeUse::weight).sum());
        }
    }

    record Works(List<WorkRow> works, List<String> silent) implements QueryResult {
        @Override
        public int weight() {
            return Message.capped(64 + 256L * works.size());
        }
    }

    record WorkRow(
            RefId id,
            JobId job,
            String name,
            String state,
            @Nullable String node) {}

    record Groups(List<GroupRow> groups) implements QueryResult {
        @Override
        public int weight() {
            return Message.capped(64
                    + groups.stream()
                            .mapToLong(group -> 2L * group.spec().weight())
                            .sum());
        }
    }

    /** A group, with the name of each bundle's node, which is empty while the bundle is not reserved. */
    record GroupRow(GroupSpec spec, String state, List<String> nodes) {}

    record Kinds(List<KindRow> kinds) implements QueryResult {
        @Override
        public int weight() {
            return 1024 * (1 + kinds.size());
        }
    }

    /** The nodes and the jobs are those of its hosts. */
    record KindRow(ToLedger.KindCounts counts, List<String> nodes, List<JobId> jobs) {}

    /** The jobs that the ledger knows to run, and the last that it has seen end. */
    record Jobs(Map<JobId, Boolean> isRunning) implements QueryResult {
        @Override
        public int weight() {
            return 16 * (1 + isRunning.size());
        }
    }

    record Explained(String subject, WaitReason reason) implements QueryResult {
        public String sentence() {
            return subject + " " + reason.predicate() + ".";
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    record Stack(String subject, String text, byte[] recording) implements QueryResult {
        @Override
        public int weight() {
            return 64 + text.length() + recording.length;
        }
    }

    /** Nobody who answered knows the subject. */
    record Unknown(List<String> silent) implements QueryResult {}

    record News(List<ClusterEvent> events, Query.News next) implements QueryResult {
        @Override
        public int weight() {
            return new Events(events).weight();
        }
    }

    record Events(List<ClusterEvent> events) implements QueryResult {
        @Override
        public int weight() {
            return 256 * (1 + events.size());
        }
    }

    record Histories(List<JobRow> jobs) implements QueryResult {
        @Override
        public int weight() {
            return Message.capped(
                    64 + jobs.stream().mapToLong(job -> job.history.weight()).sum());
        }
    }

    /**
     * One job's history.
     *
     * @param zeroMs when the job's clock was at zero, since the epoch
     * @param endedMs since the epoch; null while it runs
     */
    record JobRow(JobId job, long zeroMs, @Nullable Long endedMs, JobHistory history) {}

    /**
     * What this ledger has seen since it began.
     *
     * @param samples each holds until the next, and the last holds now
     * @param tasks of all jobs; but those that never finished are left out once their job has ended
     */
    record Load(
            List<Sample> samples,
            JobHistory.Counts tasks,
            TimeHistogram queueTimes,
            TimeHistogram runTimes,
            Map<ClusterEvent.Kind, Long> events)
            implements QueryResult {
        @Override
        public int weight() {
            return 1024 + 64 * samples.size();
        }
    }

    /** CPUs, in the units of {@link Amounts}: what the nodes offer, what is in use, and what waiting work wants. */
    record Sample(long timeMs, int nodes, long total, long used, long wanted) {}

    /** The node has gone, unless there is a refusal. */
    record Drained(@Nullable String refusal, List<String> killed) implements QueryResult {
        public Drained(@Nullable String refusal) {
            this(refusal, List.of());
        }
    }
}
