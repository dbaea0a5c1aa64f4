package dev.troupe.internal.listing;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.submitted.Heads;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JobOrigin;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Joins what heads know of the jobs that were submitted to them with what all jobs have told the ledger. */
public final class JobListing {
    /**
     * Only a submitted job has a head, attempts, a driver and what is stored. Its tasks are those of its latest attempt.
     *
     * @param key stands for the id in a path, whatever characters that has
     * @param jobId the job of its latest attempt, as other listings name it
     * @param note why it is held, or why its last attempt has ended
     */
    public record Item(
            String id,
            String state,
            @Nullable String name,
            @Nullable Integer exitCode,
            @Nullable String head,
            @Nullable String started,
            @Nullable String ended,
            @Nullable Tasks tasks,
            String key,
            String jobId,
            @Nullable String owner,
            @Nullable String command,
            @Nullable Integer attempts,
            @Nullable Driver driver,
            boolean durable,
            @Nullable Long storedBytes,
            @Nullable String note)
            implements Row.OfOneState {
        static Item unsubmitted(
                JobId job,
                boolean runs,
                @Nullable String name,
                @Nullable JobOrigin origin,
                @Nullable Integer exitCode,
                @Nullable String started,
                @Nullable String ended,
                @Nullable Tasks tasks) {
            String id = job.toString();
            return new Item(
                    id,
                    runs ? "running" : "ended",
                    name,
                    runs ? null : exitCode,
                    null,
                    started,
                    ended,
                    tasks,
                    id,
                    id,
                    origin == null ? null : origin.owner(),
                    origin == null ? null : origin.command(),
                    null,
                    null,
                    false,
                    null,
                    null);
        }

        @Override
        public String job() {
            return key;
        }
    }

    public record Driver(String node, long pid) {}

    public record Tasks(
            long submitted,
            long pending,
            long running,
            long blocked,
            long succeeded,
            long failed,
            long cancelled,
            long retried) {
        static Tasks of(JobHistory.Counts told, boolean ended) {
            JobHistory.Counts counts = ended ? told.atRest() : told;
            return new Tasks(
                    counts.submitted(),
                    counts.pending(),
                    counts.running(),
                    counts.blocked(),
                    counts.succeeded(),
                    counts.failed(),
                    counts.cancelled(),
                    counts.retried());
        }
    }

    /** The output is the last of what its workers have printed. */
    public record Detail(Item job, List<Fault> failures, String output) {}

    public record Fault(String task, String name, String time, String message, String stack) {}

    private JobListing() {}

    static List<QueryResult.JobRow> histories(String cluster, @Nullable JobId job, Query.Part part) {
        return ((QueryResult.Histories) QueryClient.inspect(cluster, new Query.Histories(job, part))).jobs();
    }

    static String time(long epochMs) {
        return Instant.ofEpochMilli(epochMs).toString();
    }

    static Listing list(String cluster) throws InterruptedException {
        List<String> silent = new ArrayList<>();
        return new Listing(items(cluster, silent), silent);
    }

    private static List<Item> items(String cluster, List<String> silent) throws InterruptedException {
        return items(cluster, silent, new HashMap<>());
    }

    /** Also notes the key of the durable job that each attempt belongs to. */
    private static List<Item> items(String cluster, List<String> silent, Map<JobId, JobId> keys)
            throws InterruptedException {
        Map<JobId, Item> all = new LinkedHashMap<>();
        ((QueryResult.Jobs) QueryClient.inspect(cluster, new Query.Jobs()))
                .isRunning()
                .forEach((id, runs) -> all.put(id, Item.unsubmitted(id, runs, null, null, null, null, null, null)));
        Map<JobId, JobHistory.Counts> counts = new HashMap<>();
        for (QueryResult.JobRow row : histories(cluster, null, Query.Part.NONE)) {
            all.put(row.job(), itemOf(row));
            counts.put(row.job(), row.history().counts());
        }
        Map<SubmissionRequest.Status, String> submitted = new LinkedHashMap<>();
        boolean hasDurable = false;
        for (Map.Entry<String, NodeStatus> head : Heads.of(cluster).entrySet()) {
            String name = head.getValue().spec().name();
            if (!head.getValue().reachable()) {
                silent.add("head " + name);
                continue;
            }
            try (SubmissionClient line = SubmissionClient.open(head.getKey())) {
                ((SubmissionRequest.Jobs) line.ask(new SubmissionRequest.Describe(null)))
                        .jobs()
                        .forEach(status -> submitted.put(status, name));
                if (!hasDurable) {
                    ((SubmissionRequest.Jobs) line.ask(new SubmissionRequest.DescribeDurable()))
                            .jobs()
                            .forEach(status -> submitted.put(status, name));
                    hasDurable = true;
                }
            } catch (IOException e) {
                silent.add("head " + name);
            }
        }
        submitted.forEach((status, head) -> {
            DurableJob durable = status.durable();
            for (int number = 1; durable != null && number <= durable.tries().attempts(); number++) {
                JobId attempt = new DurableJob.AttemptKey(durable.origin().folder(), number).job();
                if (all.remove(attempt) != null) {
                    keys.put(attempt, status.id());
                }
            }
            all.put(status.id(), itemOf(status, head, counts.get(status.job())));
        });
        return all.values().stream()
                .sorted(Comparator.comparing(item -> item.started == null ? Instant.MAX : Instant.parse(item.started)))
                .toList();
    }

    /** Takes a job's id or key, or the id of one of its attempts. */
    public static Optional<Detail> detail(String cluster, JobId id) throws InterruptedException {
        Map<JobId, JobId> keys = new HashMap<>();
        return items(cluster, new ArrayList<>(), keys).stream()
                .filter(item -> item.key.equals(keys.getOrDefault(id, id).toString()))
                .findFirst()
                .map(item -> detail(cluster, item));
    }

    private static Detail detail(String cluster, Item item) {
        List<QueryResult.JobRow> rows =
                histories(cluster, JobId.parse(item.jobId).orElseThrow(), Query.Part.FAULTS_AND_OUTPUT);
        List<Fault> faults = rows.stream()
                .flatMap(row -> row.history().faults().stream()
                        .map(fault -> new Fault(
                                fault.task().toString(),
                                fault.name(),
                                time(row.zeroMs() + fault.atMs()),
                                fault.message(),
                                fault.stack())))
                .toList();
        return new Detail(
                item, faults, rows.isEmpty() ? "" : rows.getFirst().history().output());
    }

    static Item itemOf(QueryResult.JobRow row) {
        JobHistory history = row.history();

        return Item.unsubmitted(
                row.job(),
                row.endedMs() == null,
                history.name().isEmpty() ? null : history.name(),
                history.origin(),
                history.exitCode(),
                time(row.zeroMs() + history.startedMs()),
                row.endedMs() == null ? null : time(row.endedMs()),
                Tasks.of(history.counts(), row.endedMs() != null));
    }

    /** Returns the row of a job that the head at this address has described. It lacks what the ledger cannot say just now. */
    public static Item item(String cluster, SubmissionRequest.Status status, String address) {
        try {
            NodeStatus head = Heads.of(cluster).get(address);
            List<QueryResult.JobRow> rows = histories(cluster, status.job(), Query.Part.NONE);
            return itemOf(
                    status,
                    head == null ? null : head.spec().name(),
                    rows.isEmpty() ? null : rows.getFirst().history().counts());
        } catch (ClusterUnavailableException _) {
            return itemOf(status, null, null);
        }
    }

    private static Item itemOf(
            SubmissionRequest.Status status, @Nullable String answeredBy, JobHistory.@Nullable Counts counts) {
        boolean runs = status.state() == SubmissionRequest.State.RUNNING;
        DurableJob durable = status.durable();
        DurableJob.Attempt attempt = durable == null ? null : durable.attempt();
        String head = durable == null ? answeredBy : attempt == null ? null : attempt.headName();
        return new Item(
                status.label(),
                status.state().word(),
                status.name(),
                runs ? null : status.code(),
                head,
                time(status.startedMs()),
                runs ? null : time(status.endedMs()),
                // The ledger ends the job of a driver that was killed only after a grace.
                counts == null ? null : Tasks.of(counts, !runs),
                status.id().toString(),
                status.job().toString(),
                status.owner(),
                status.command(),
                durable == null ? 1 : Math.max(1, durable.tries().attempts()),
                head == null || status.pid() == 0 ? null : new Driver(head, status.pid()),
                durable != null,
                durable == null ? null : durable.stored().bytes(),
                durable == null ? null : noteOn(durable));
    }

    private static @Nullable String noteOn(DurableJob job) {
        if (job.held() != null) {
            return "held: " + job.held();
        }
        return job.end() == null || job.why().isEmpty() ? null : job.why();
    }
}
