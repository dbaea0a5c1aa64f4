package dev.troupe.internal.journal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.records.JobRecord;
import dev.troupe.internal.wire.JobHistory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sample is from a head that ran a search of two trials. */
class StoredJournalTest {
    @Test
    void anEndedJobsHistoryInTheSecondFormatOpensWhole(@TempDir Path state) throws Exception {
        for (String file : List.of("member.json", "journal.mv.db")) {
            Files.copy(Path.of("../integration-tests/samples/journal-2", file), state.resolve(file));
        }
        try (StateDirectory directory = StateDirectory.open(state, StateDirectory.Owner.SOLE_HEAD);
                Database database = Database.inDirectory(directory);
                Connection other = DriverManager.getConnection(new JournalDisk(state).url());
                Statement statement = other.createStatement();
                ResultSet rows = statement.executeQuery("""
                        SELECT "event_payload" FROM "event_journal" WHERE "persistence_id" LIKE 'record/job/%'
                        ORDER BY "sequence_number" DESC""")) {
            assertTrue(database.endedRecordsBeyond(0).contains("job/792ffa60244f"));
            assertTrue(rows.next());
            JobHistory history =
                    Json.read(rows.getBytes(1), JobRecord.State.class).history().history();

            assertEquals(2, history.counts().succeeded());
            assertEquals(2, history.spans().size());
            assertEquals(
                    List.of(List.of(new JobHistory.Point(1, 1)), List.of(new JobHistory.Point(1, 1))),
                    history.experiments().getFirst().trials().stream()
                            .map(JobHistory.Trial::curve)
                            .toList());
        }
    }
}
