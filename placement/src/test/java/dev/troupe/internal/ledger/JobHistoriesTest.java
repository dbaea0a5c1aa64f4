package dev.troupe.internal.ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.records.JobRecord;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JobOrigin;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TimeHistogram;
import dev.troupe.internal.wire.ToLedger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class JobHistoriesTest {
    private final Deque<Frame> network = new ArrayDeque<>();
    private final Map<RecordId, JobRecord.State> journal = new HashMap<>();
    private final Ledger ledger = new Ledger(new LedgerId(1, new NodeId(1)), () -> ScalingOutlook.OPEN, network::add);
    private final JobHistories histories = ledger.histories;

    private void tell(int job, int submitted, int spans) {
        JobHistory.Span span = new JobHistory.Span(new RefId(job, 0, 1), "", "", null, 0, 0, false);
        histories.told(
                new JobId(job),
                new ToLedger.Progress(
                        0,
                        new JobHistory(
                                "",
                                new JobOrigin("ana", "troupe run A.java"),
                                null,
                                job,
                                new JobHistory.Counts(submitted, 1, 0, 0, 0, 1, 0, 1, 0, 0),
                                Collections.nCopies(spans, span),
                                List.of(),
                                "",
                                List.of()),
                        new TimeHistogram(List.of((long) submitted)),
                        new TimeHistogram(List.of(0L, 1L))));
    }

    private List<QueryResult.JobRow> all() {
        return histories.answer(new Query.Histories(null, Query.Part.SPANS)).jobs();
    }

    @Test
    void endedJobsAreForgottenBeforeOneThatRuns() {
        tell(0, 2, JobHistories.SPANS + 1);
        for (int job = 1; job <= 2 * JobHistories.ENDED; job++) {
            tell(job, 2, 1);
            histories.ended(new JobId(job), "it finished");
        }

        assertEquals(JobHistories.ENDED + 1, all().size());
        assertEquals(JobHistories.SPANS, all().getFirst().history().spans().size());
        assertEquals(
                JobHistories.DETAILED,
                all().stream().filter(row -> !row.history().spans().isEmpty()).count());
    }

    @Test
    void endedJobsHistoriesReachTheNextLedgerThoughMessagesAreLost() {
        List<JobId> latestFirst = new ArrayList<>();
        for (int job = 1; job <= 2 * JobHistories.DETAILED; job++) {
            ledger.nowMs = job;
            tell(job, job, 3);
            histories.ended(new JobId(job), "it finished");
            latestFirst.addFirst(new JobId(job));
        }
        exchangeWithRecords(ledger);

        Ledger next = new Ledger(new LedgerId(2, new NodeId(2)), () -> ScalingOutlook.OPEN, network::add);
        next.archive.recall(latestFirst);
        exchangeWithRecords(next);

        assertEquals(latestFirst.size(), all().size());
        assertEquals(
                all(),
                next.histories
                        .answer(new Query.Histories(null, Query.Part.SPANS))
                        .jobs());
        assertEquals(JobHistory.Counts.NONE, next.histories.totals());
    }

    private void exchangeWithRecords(Ledger asker) {
        SplittableRandom losses = new SplittableRandom(1);
        for (; asker.archive.busy(); asker.nowMs += HistoryArchive.REPEAT_MS) {
            asker.archive.flush();
            for (Frame frame = network.poll(); frame != null; frame = network.poll()) {
                if (losses.nextInt(3) == 0) {
                    continue;
                }
                if (frame.to() instanceof RecordId id) {
                    JobRecord record = new JobRecord(id, journal.get(id));
                    network.addAll(record.receive(frame));
                    journal.put(id, record.state());
                } else if (frame.messages().getFirst() instanceof ToLedger.Archived answer) {
                    asker.archive.saved(answer.job());
                } else {
                    asker.archive.recalled((ToLedger.Recalled) frame.messages().getFirst());
                }
            }
        }
    }

    @Test
    void theTotalsKeepWhatAnEndedJobFinishedAndCancelTheRest() {
        tell(1, 5, 0);
        tell(1, 10, 0);
        assertEquals(8, histories.totals().pending());

        histories.ended(new JobId(1), "it finished");

        assertEquals(new JobHistory.Counts(10, 1, 0, 9, 0, 0, 0, 1, 0, 0), histories.totals());
        assertEquals(0, histories.totals().pending());
    }

    @Test
    void theHistogramsCountEachJobsLatestReportOnceAndOutliveIt() {
        tell(1, 5, 0);
        tell(1, 10, 0);
        tell(2, 3, 0);
        histories.ended(new JobId(1), "it finished");

        assertEquals(List.of(13L), histories.queueTimes.snapshot().counts());
        assertEquals(List.of(0L, 2L), histories.runTimes.snapshot().counts());
    }
}
