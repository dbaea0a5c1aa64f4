package dev.troupe.internal.job;

import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RefId;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resources on one node and a place in one worker, with what has been sent there. */
final class JobLease {
    final LeaseId id;
    final NodeId node;
    final JobProcess worker;

    /** Null if it is another job's, and we only call the actor on it. */
    final @Nullable LeasePool pool;

    /** In the order sent. */
    final SequencedMap<RefId, Attempt> attempts = new LinkedHashMap<>();

    @Nullable
    Callee actor;

    boolean blocked;

    /** How many calls the job has sent here. */
    long callsSent;

    /** Its worker has been told that its tasks may run their own children on it. */
    boolean nests;

    /** The lease whose tasks have this one as their spare; null if it is none. */
    @Nullable
    JobLease spareOf;

    boolean hasSpare;

    /** How many of its attempts are such children. Each runs beside its parent. */
    int nested;

    /** How many of its attempts are deferred. */
    int deferred;

    /** What its node has been told of its tasks. */
    boolean retriable = true;

    /** It takes no more work, and goes back once it is empty. */
    boolean recalled;

    /** Nothing more may queue on it until it is empty. */
    boolean stalled;

    /** When it last became idle, took work while idle, or finished some. */
    long progressMs;

    /** When to end its worker, if work that we interrupted is still on it; zero if there is none. */
    long patienceEndsMs;

    JobLease(LeaseId id, NodeId node, JobProcess worker, @Nullable LeasePool pool) {
        this.id = id;
        this.node = node;
        this.worker = worker;
        this.pool = pool;
    }

    /** Returns how many of its attempts run or wait in the worker. */
    int load() {
        return attempts.size() - deferred;
    }

    /** Returns how many of its attempts run at once. The others queue behind them. */
    int width() {
        if (actor != null) {
            return actor.concurrency + deferred;
        }
        return nested + (nested > 0 && attempts.firstEntry().getValue().nested ? 0 : 1);
    }

    /** Returns its attempts, those that have started first. */
    Stream<Attempt> inTurn() {
        return nested == 0
                ? attempts.values().stream()
                : attempts.values().stream().sorted(Comparator.comparing(attempt -> !attempt.nested));
    }

    /** Returns the tasks or calls whose reports from here still count. */
    List<JobTask> currentTasks() {
        return attempts.values().stream()
                .filter(Attempt::isCurrent)
                .map(attempt -> attempt.task)
                .toList();
    }
}
