package dev.troupe.internal.entity.core;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Outcome;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The outcomes that jobs may ask a shard for again. With them, a call that is sent twice takes effect once. */
final class CallerAnswers {
    private static final Failure STALE =
            new Failure(Failure.Kind.CANCELLED, "its job has ended, or has its outcome already");

    private static final class OfJob {
        final NavigableMap<Long, Outcome> outcomes = new TreeMap<>();

        /** The outcomes of reads, which are stored only if a write follows that they must not see when they are sent again. */
        final NavigableMap<Long, Outcome> unstored = new TreeMap<>();

        long floor;
        long storedFloor = -1;
        long storedAtMs;
    }

    private final Map<Long, OfJob> jobs = new LinkedHashMap<>();
    private final Consumer<ShardRecord> log;

    CallerAnswers(Consumer<ShardRecord> log) {
        this.log = log;
    }

    private OfJob of(long job) {
        return jobs.computeIfAbsent(job, _ -> new OfJob());
    }

    void replay(ShardRecord.Answered answer) {
        OfJob job = of(answer.job());
        if (answer.number() >= job.floor) {
            job.outcomes.put(answer.number(), answer.outcome());
        }
    }

    void replay(ShardRecord.Floor floor) {
        raiseFloor(floor.job(), floor.number());
        of(floor.job()).storedAtMs = floor.atMs();
    }

    void raiseFloor(long id, long floor) {
        OfJob job = of(id);
        if (floor > job.floor) {
            job.floor = floor;
            job.outcomes.headMap(floor).clear();
            job.unstored.headMap(floor).clear();
        }
    }

    /** Returns null if the call may run. One below the floor has reached this host by way of a node that the cluster has given up. */
    @Nullable
    Outcome find(Turn turn) {
        OfJob job = of(turn.job);
        return turn.number < job.floor ? STALE : job.outcomes.get(turn.number);
    }

    void read(Turn turn, Outcome outcome) {
        of(turn.job).unstored.put(turn.number, outcome);
    }

    void store(Turn turn, Outcome outcome, long ageMs) {
        storeReads(turn, ageMs);
        store(new ShardRecord.Answered(turn.job, turn.number, outcome));
    }

    /** Stores the outcomes of a job's reads, as this call of it is about to be stored. */
    void storeReads(Turn turn, long ageMs) {
        OfJob job = of(turn.job);
        if (job.floor != job.storedFloor || ageMs - job.storedAtMs > EntityCall.REMEMBERED_MS / 4) {
            storeFloor(turn.job, job, ageMs);
        }
        while (!job.unstored.isEmpty()) {
            Map.Entry<Long, Outcome> read = job.unstored.pollFirstEntry();
            store(new ShardRecord.Answered(turn.job, read.getKey(), read.getValue()));
        }
    }

    private void store(ShardRecord.Answered answer) {
        replay(answer);
        log.accept(answer);
    }

    private void storeFloor(long id, OfJob job, long ageMs) {
        job.storedFloor = job.floor;
        job.storedAtMs = ageMs;
        log.accept(new ShardRecord.Floor(id, job.floor, ageMs));
    }

    /** Returns whether anything was written. */
    boolean ended(long id, long ageMs) {
        OfJob job = jobs.get(id);
        if (job == null || job.outcomes.isEmpty()) {
            jobs.computeIfPresent(id, (_, known) -> known.storedAtMs == 0 ? null : known);
            return false;
        }
        raiseFloor(id, Long.MAX_VALUE);
        storeFloor(id, job, ageMs);
        return true;
    }

    /** Writes all that still counts, as older batches are about to go. */
    void rewrite(long ageMs) {
        jobs.values().removeIf(job -> ageMs - job.storedAtMs > EntityCall.REMEMBERED_MS);
        jobs.forEach((id, job) -> {
            log.accept(new ShardRecord.Floor(id, job.floor, job.storedAtMs));
            job.outcomes.forEach((number, outcome) -> log.accept(new ShardRecord.Answered(id, number, outcome)));
        });
    }
}
