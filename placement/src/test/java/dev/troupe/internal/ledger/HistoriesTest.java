package dev.troupe.internal.ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.History;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToLedger;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoriesTest {
    private final Histories histories = new Ledger(new LedgerId(1, new NodeId(1)), Outlook.OPEN, _ -> {}).histories;

    private void tell(int job, int submitted, int spans) {
        History.Span span = new History.Span(new RefId(job, 0, 1), "", "", null, 0, 0, false);
        histories.told(
                new JobId(job),
                new ToLedger.Progress(
                        0,
                        new History(
                                "",
                                job,
                                new History.Counts(submitted, 1, 0, 0, 1, 0, 1, 0, 0),
                                Collections.nCopies(spans, span),
                                List.of(),
                                "",
                                List.of())));
    }

    private List<Finding.JobRow> all() {
        return histories.answer(new Query.Histories(null, Query.Part.SPANS)).jobs();
    }

    @Test
    void endedJobsAreForgottenBeforeOneThatRuns() {
        tell(0, 2, Histories.SPANS + 1);
        for (int job = 1; job <= 2 * Histories.ENDED; job++) {
            tell(job, 2, 1);
            histories.ended(new JobId(job));
        }

        assertEquals(Histories.ENDED + 1, all().size());
        assertEquals(Histories.SPANS, all().getFirst().history().spans().size());
        assertEquals(
                Histories.DETAILED,
                all().stream().filter(row -> !row.history().spans().isEmpty()).count());
    }

    @Test
    void theTotalsKeepWhatAnEndedJobFinishedAndDropTheRest() {
        tell(1, 5, 0);
        tell(1, 10, 0);
        assertEquals(8, histories.totals().pending());

        histories.ended(new JobId(1));

        assertEquals(new History.Counts(1, 1, 0, 0, 0, 0, 1, 0, 0), histories.totals());
    }
}
