package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the journal keeps, and what happens while it takes no writes. */
class RecordFaultsTest {
    private final Stage stage = new Stage(1, 1, 2);

    private List<QueryResult.JobRow> historyOf(JobId job) {
        List<JobReply> replies = new ArrayList<>();
        stage.driver().ask(new JobRequest.Inquire(new Query.Histories(job, Query.Part.SPANS)), replies::add);
        stage.runUntil("the history is listed", () -> !replies.isEmpty());
        return ((QueryResult.Histories) ((JobReply.Informed) replies.getFirst()).finding()).jobs();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3000})
    void anEndedJobsHistoryOutlastsTheLedgerThoughTheJournalRefusedItAtFirst(int refusedMs) {
        Script other = stage.newJob();
        stage.await(stage.submit(other, 1, 100));
        stage.world.records.refuseWrites(refusedMs);
        other.session.job.finish();
        stage.runFor(5000);
        List<QueryResult.JobRow> before = historyOf(other.session.job.id);
        assertEquals(1, before.getFirst().history().spans().size());

        stage.world.membership.restartLedger();

        assertEquals(before, historyOf(other.session.job.id));
        stage.finish();
    }

    @Test
    void anActorThatTheJournalRefusedNeverStarts() {
        stage.world.records.refuseWrites(6000);
        Plan refused = Directed.actor(stage.driver(), 1, false);
        stage.runFor(10_000);

        Plan later = Directed.actor(stage.driver(), 1, false);

        stage.runUntil("the later actor runs", () -> later.starts == 1);
        assertEquals(0, refused.starts);
        stage.finish();
    }
}
