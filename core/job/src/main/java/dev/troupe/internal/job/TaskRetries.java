package dev.troupe.internal.job;

import dev.troupe.TaskTimeoutException;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.Thrown;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides whether a task runs again, and whether that uses up a retry: after an exception, a timeout, or the loss of
 * its worker. Calls are sent again by {@link ActorCalls}, and lost results are rebuilt by {@link TaskLineage}.
 */
record TaskRetries(JobPeers peers, JobLeases leases, HistoryReporter history, TaskLifecycle tasks, Backoffs backoffs) {
    /** Losses that are nobody's fault are free, up to this many: a task that kills every node it meets must end too. */
    static final int MOST_UNCHARGED_LOSSES = 100;

    private static final List<String> TIMEOUT_TYPES = Stream.<Class<?>>iterate(
                    TaskTimeoutException.class, Objects::nonNull, Class::getSuperclass)
            .map(Class::getName)
            .toList();

    private void retry(JobTask task, String why, boolean charged) {
        history.retried(task, why);
        tasks.cancelOrphans(task);
        TaskOptions.Backoff backoff = task.options.backoff();
        if (charged && backoff != null) {
            backoffs.pause(task, backoff);
        } else {
            tasks.queueWhenReady(task, true);
        }
    }

    void failed(JobTask task, JobLease lease, Failure failure) {
        String message = task.describe() + " failed on node " + peers.nameOf(lease.node) + ": " + failure.message();
        boolean own = failure.kind() != Failure.Kind.OBJECT_LOST;
        Thrown cause = failure.cause();
        retryOrFail(
                task,
                own ? new Failure(failure.kind(), message, cause) : failure,
                cause == null ? List.of() : cause.types());
    }

    void timedOut(JobTask task) {
        tasks.abandon(task);
        tasks.cancelOrphans(task);
        String message = task.describe() + " ran longer than its timeout of " + task.options.timeoutMs() + " ms";
        retryOrFail(task, new Failure(Failure.Kind.TIMED_OUT, message), TIMEOUT_TYPES);
    }

    private void retryOrFail(JobTask task, Failure failure, List<String> types) {
        if (task.retriesUsed < task.options.retries()
                && (failure.kind() == Failure.Kind.COMMAND_OUT_OF_MEMORY
                        || !Collections.disjoint(types, task.options.retryOn()))) {
            task.retriesUsed++;
            if (task.durability != null) {
                task.durability.round++;
            }
            retry(task, failure.message(), true);
        } else {
            tasks.fail(task, failure);
        }
    }

    /** Tries a task again for free, as its failure may be its JVM's. In a new JVM a failure of its own stands. */
    void spoiled(JobTask task) {
        if (task.isRepeatable() && task.unchargedLosses++ < MOST_UNCHARGED_LOSSES) {
            tasks.detach(task);
            retry(task, "an interrupt may have broken a class in its worker", false);
        }
    }

    /** A large result has been lost before it could be recorded, as in a damaged spill file. */
    void resultLost(JobTask task) {
        String why = "its result was lost before it could be recorded";
        tasks.abandon(task);
        if (task.isRepeatable() && task.unchargedLosses++ < MOST_UNCHARGED_LOSSES) {
            retry(task, why, false);
        } else {
            tasks.cancelOrphans(task);
            tasks.fail(task, new Failure(Failure.Kind.OBJECT_LOST, task.describe() + " has run, but " + why));
        }
    }

    /** Empties a lease where that loses nothing. A blocked task may be waiting for a lost bundle, so it starts again. */
    void vacate(JobLease lease) {
        leases.recall(lease.id);
        for (Attempt attempt : List.copyOf(lease.attempts.values())) {
            if (lease.blocked && attempt.isCurrent() && attempt.task.isRepeatable()) {
                tasks.abandon(attempt.task);
                retry(attempt.task, "its group gives way to another", false);
            }
        }
    }

    /**
     * Decides the fate of the tasks that were on a lost worker. Only a crash of a JVM that ran nothing else is charged.
     * When a shared one crashes, what may have been running is tried again in isolation.
     */
    void workerLost(List<JobLease> lostLeases, String cause, boolean crashed) {
        SequencedMap<JobTask, JobLease> lost = new LinkedHashMap<>();
        lostLeases.forEach(lease -> lease.currentTasks().forEach(task -> lost.put(task, lease)));
        Set<JobTask> charged = lost.keySet().stream()
                .filter(task -> crashed && task.shape().profile().isolated())
                .collect(Collectors.toSet());
        lost.forEach((suspect, lease) -> {
            if (crashed && (!lease.blocked || suspect.unchargedLosses >= MOST_UNCHARGED_LOSSES / 10)) {
                // Its ancestors go too. Back in the shared JVM they would start the guilty child anew, and die with it.
                for (JobTask task = suspect; task != null; task = task.parent) {
                    task.apart = lost.containsKey(task) ? task.options.shape().asIsolated() : task.apart;
                }
            }
        });
        lost.keySet().forEach(tasks::detach);
        for (JobTask task : lost.reversed().keySet()) {
            if (!task.isUnfinished()) {
                continue;
            }
            if (task.isRepeatable()
                    && (charged.contains(task)
                            ? task.retriesUsed++ < task.options.retries()
                            : task.unchargedLosses++ < MOST_UNCHARGED_LOSSES)) {
                retry(task, cause, charged.contains(task));
            } else {
                tasks.cancelOrphans(task);
                tasks.fail(task, lostItsWorker(task, cause));
            }
        }
    }

    private static Failure lostItsWorker(JobTask task, String cause) {
        String tries = task.isRepeatable() ? " after " + task.attemptsMade + " attempts" : ", and has retries(0)";
        return new Failure(Failure.Kind.WORKER_LOST, task.describe() + " lost its worker" + tries + ": " + cause);
    }
}
