package dev.troupe.internal.job;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryReporterTest {
    private final Rig rig = new Rig(1 << 20);
    private final Rig.LeasedWorker leased = rig.idleLease();

    private JobHistory told() {
        rig.pass(HistoryReporter.EVERY_MS + 100);
        return rig.told(ToLedger.Progress.class).getLast().news();
    }

    @Test
    void theLedgerHearsOfARunningAndThenABlockedTask() {
        rig.submit(Rig.retries(0));
        assertEquals(1, told().counts().running());

        rig.worker(leased, new FromProcess.Blocked(leased.lease(), true));

        JobHistory.Counts counts = told().counts();
        assertEquals(List.of(0L, 1L, 0L), List.of(counts.running(), counts.blocked(), counts.pending()));
    }

    @Test
    void manyFailuresLeaveTheFirstAndTheLastAndExactCounts() {
        List<RefId> ids = new ArrayList<>();
        for (int i = 0; i < 2 * HistoryReporter.SPANS; i++) {
            ids.add(rig.submit(Rig.retries(0)));
            rig.finish(leased, ids.getLast(), new Failure(Failure.Kind.TASK_FAILED, "number " + i));
        }

        JobHistory news = told();
        assertEquals(ids.size(), news.counts().failed());
        assertEquals(HistoryReporter.SPANS, news.spans().size());
        assertEquals(HistoryReporter.FAULTS, news.faults().size());
        assertEquals(ids.getFirst(), news.faults().getFirst().task());
        assertEquals(ids.getLast(), news.faults().getLast().task());
    }

    @Test
    void aQuietJobSaysNothingButTellsANewLedgerAgain() {
        List<JobHistory.Span> spans = told().spans();
        rig.told.clear();
        rig.pass(3 * HistoryReporter.EVERY_MS);
        assertEquals(List.of(), rig.told(ToLedger.Progress.class));

        rig.from(Rig.LEDGER.node(), new ToJob.LedgerIs(new LedgerId(2, Rig.LEDGER.node())));

        assertEquals(1, spans.size());
        assertEquals(spans, told().spans());
    }

    @Test
    void aFailureIsListedForEachTaskThatCausedItAndForNoneThatPassedItOn() {
        List<RefId> ids = new ArrayList<>();
        for (String message : List.of("first", "alike", "alike")) {
            ids.add(rig.submit(Rig.retries(0)));
            rig.finish(leased, ids.getLast(), new Failure(Failure.Kind.TASK_FAILED, message));
        }
        rig.submit(Rig.retries(0), ids.getFirst());

        JobHistory news = told();

        assertEquals(4, news.counts().failed());
        assertEquals(ids, news.faults().stream().map(JobHistory.Fault::task).toList());
    }
}
