package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JobOrigin;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.TimeHistogram;
import dev.troupe.internal.wire.ToLedger;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** What jobs have told of their progress. Those that run tell a new ledger again, and the ended ones' records do. */
final class JobHistories {
    static final int SPANS = 5000;

    /** This many jobs have more than their counts. */
    static final int DETAILED = 20;

    static final int ENDED = 200;
    /** The journal keeps this many of an ended job's spans. */
    static final int ARCHIVED_SPANS = 500;

    private static final int EXPERIMENTS = 5;

    private static final Comparator<Kept> BY_END = Comparator.comparing(kept -> requireNonNull(kept.endedMs));

    /** Like the totals, these are of all the jobs that this ledger has heard from. */
    final TimeHistogram.Recorder queueTimes = new TimeHistogram.Recorder();

    final TimeHistogram.Recorder runTimes = new TimeHistogram.Recorder();

    private final Ledger ledger;
    private final Map<JobId, Kept> table = new LinkedHashMap<>();
    private final SequencedSet<Kept> detailed = new LinkedHashSet<>();
    private JobHistory.Counts totals = JobHistory.Counts.NONE;

    private static final class Kept {
        final Deque<JobHistory.Span> spans = new ArrayDeque<>();
        final SequencedMap<Long, JobHistory.Experiment> experiments = new LinkedHashMap<>();
        List<JobHistory.Fault> faults = List.of();
        String output = "";
        String name = "";

        @Nullable
        JobOrigin origin;

        @Nullable
        Integer exitCode;

        TimeHistogram queueTimes = TimeHistogram.NONE;
        TimeHistogram runTimes = TimeHistogram.NONE;
        JobHistory.Counts counts = JobHistory.Counts.NONE;
        long startedMs;
        long zeroMs = Long.MAX_VALUE;

        @Nullable
        Long endedMs;
    }

    JobHistories(Ledger ledger) {
        this.ledger = ledger;
    }

    JobHistory.Counts totals() {
        return totals;
    }

    /** Returns nothing until the job has said what it is called. */
    String nameOf(JobId job) {
        Kept kept = table.get(job);
        return kept == null ? "" : kept.name;
    }

    void told(JobId job, ToLedger.Progress progress) {
        Kept kept = table.computeIfAbsent(job, _ -> new Kept());
        if (kept.endedMs != null) {
            return; // An earlier ledger has ended it, and its record is about to say so.
        }
        // The message that was quickest says most about the job's clock.
        kept.zeroMs = Math.min(kept.zeroMs, ledger.timeMs() - progress.clockMs());
        totals = totals.plus(progress.news().counts(), 1).plus(kept.counts, -1);
        queueTimes.add(progress.queueTimes(), 1);
        queueTimes.add(kept.queueTimes, -1);
        kept.queueTimes = progress.queueTimes();
        runTimes.add(progress.runTimes(), 1);
        runTimes.add(kept.runTimes, -1);
        kept.runTimes = progress.runTimes();
        add(kept, progress.news());
    }

    /** Takes up a job that ended under an earlier ledger. The totals are only of what this one has seen. */
    void restore(QueryResult.JobRow row) {
        Kept kept = new Kept();
        if (table.putIfAbsent(row.job(), kept) == null) {
            kept.zeroMs = row.zeroMs();
            kept.endedMs = row.endedMs();
            add(kept, row.history());
            forgetBeyondBound();
        }
    }

    private void add(Kept kept, JobHistory news) {
        kept.name = news.name();
        kept.origin = news.origin();
        kept.exitCode = news.exitCode();
        kept.startedMs = news.startedMs();
        kept.counts = news.counts();
        kept.spans.addAll(news.spans());
        while (kept.spans.size() > SPANS) {
            kept.spans.removeFirst();
        }
        kept.faults = news.faults().isEmpty() ? kept.faults : news.faults();
        kept.output = news.output().isEmpty() ? kept.output : news.output();
        news.experiments().forEach(experiment -> kept.experiments.put(experiment.number(), experiment));
        while (kept.experiments.size() > EXPERIMENTS) {
            kept.experiments.pollFirstEntry();
        }
        if (news.counts().submitted() > 0 || !kept.experiments.isEmpty() || !kept.output.isEmpty()) {
            detailed.addLast(kept);
        }
        if (detailed.size() > DETAILED) {
            forgetDetail(detailed.stream()
                    .filter(each -> each.endedMs != null)
                    .min(BY_END)
                    .orElseGet(detailed::getFirst));
        }
    }

    private void forgetDetail(Kept kept) {
        detailed.remove(kept);
        kept.spans.clear();
        kept.experiments.clear();
        kept.faults = List.of();
        kept.output = "";
    }

    void ended(JobId job, String reason) {
        Kept kept = table.get(job);
        if (kept == null || kept.endedMs != null) {
            return;
        }
        JobHistory.Counts counts = kept.counts;
        kept.counts = counts.atRest();
        totals = totals.plus(kept.counts, 1).plus(counts, -1);
        kept.endedMs = ledger.timeMs();
        JobHistory whole = new JobHistory(
                kept.name,
                kept.origin,
                kept.exitCode,
                kept.startedMs,
                kept.counts,
                kept.spans.stream()
                        .skip(Math.max(0, kept.spans.size() - ARCHIVED_SPANS))
                        .toList(),
                kept.faults,
                kept.output,
                List.copyOf(kept.experiments.values()));
        ledger.archive.save(new QueryResult.JobRow(job, kept.zeroMs, kept.endedMs, whole), reason);
        forgetBeyondBound();
    }

    private void forgetBeyondBound() {
        List<Kept> ended =
                table.values().stream().filter(kept -> kept.endedMs != null).toList();
        if (ended.size() > ENDED) {
            Kept oldest = Collections.min(ended, BY_END);
            table.values().remove(oldest);
            forgetDetail(oldest);
        }
    }

    /** Lists the oldest job first. */
    QueryResult.Histories answer(Query.Histories query) {
        return new QueryResult.Histories(table.entrySet().stream()
                .filter(each -> query.job() == null || each.getKey().equals(query.job()))
                .map(each -> rowOf(each.getKey(), each.getValue(), query.part()))
                .sorted(Comparator.comparingLong(
                        row -> row.zeroMs() + row.history().startedMs()))
                .toList());
    }

    private static QueryResult.JobRow rowOf(JobId job, Kept kept, Query.Part part) {
        boolean words = part == Query.Part.FAULTS_AND_OUTPUT;
        return new QueryResult.JobRow(
                job,
                kept.zeroMs,
                kept.endedMs,
                new JobHistory(
                        kept.name,
                        kept.origin,
                        kept.exitCode,
                        kept.startedMs,
                        kept.counts,
                        part == Query.Part.SPANS ? List.copyOf(kept.spans) : List.of(),
                        words ? kept.faults : List.of(),
                        words ? kept.output : "",
                        part == Query.Part.EXPERIMENTS ? List.copyOf(kept.experiments.values()) : List.of()));
    }
}
