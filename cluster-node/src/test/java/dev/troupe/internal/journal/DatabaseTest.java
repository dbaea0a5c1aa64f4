package dev.troupe.internal.journal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.h2.engine.SessionLocal;
import org.h2.jdbc.JdbcConnection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseTest {
    // A copy of the open file is what SIGKILL would leave.
    @Test
    void everyCommitIsInTheFileEvenWhenItsSpaceIsReused(@TempDir Path state, @TempDir Path copy) throws Exception {
        Random random = new Random(1);
        try (StateDirectory directory = StateDirectory.open(state, StateDirectory.Owner.SOLE_HEAD);
                Database database = Database.inDirectory(directory);
                Connection other = DriverManager.getConnection(new JournalDisk(state).url());
                Statement statement = other.createStatement()) {
            statement.execute("SET RETENTION_TIME 40");
            statement.execute("CREATE TABLE filler (n INT PRIMARY KEY, bytes BLOB)");
            for (int i = 0; i < 100; i++) {
                statement.execute("INSERT INTO filler VALUES (" + i + ", SECURE_RAND("
                        + (random.nextInt(3) == 0 ? 1 + random.nextInt(30_000) : 10) + "))");
                statement.execute("DELETE FROM filler WHERE n < " + (i - 4));
                assertTrue(database.advance(database.lineage()));
                Files.copy(directory.journalFile(), copy.resolve("journal.mv.db"), StandardCopyOption.REPLACE_EXISTING);
                try (Connection recovered = DriverManager.getConnection(
                        "jdbc:h2:file:" + copy.resolve("journal") + ";ACCESS_MODE_DATA=r")) {
                    assertEquals(database.lineage(), Schema.lineage(recovered));
                }
            }
        }
    }

    @Test
    void aRecordIsListedByItsLastEventAndListingLeavesNothingInH2(@TempDir Path state) throws Exception {
        try (StateDirectory directory = StateDirectory.open(state, StateDirectory.Owner.SOLE_HEAD);
                Database database = Database.inDirectory(directory);
                Connection other = DriverManager.getConnection(new JournalDisk(state).url());
                PreparedStatement insert = other.prepareStatement(
                        "INSERT INTO \"event_journal\" VALUES (DEFAULT, ?, ?, FALSE, '', 0, '', 0, ?, X'', NULL, NULL, NULL)")) {
            for (int i = 0; i < 3; i++) {
                insert.setString(1, Journal.RECORD + i);
                insert.setLong(2, 1);
                insert.setString(3, JournalEntrySerializer.LIVE);
                insert.executeUpdate();
                assertEquals(List.of("" + i), database.liveRecords());
                insert.setLong(2, 2);
                insert.setString(3, JournalEntrySerializer.ENDED);
                insert.executeUpdate();
                assertEquals(List.of(), database.liveRecords());
            }
            assertEquals(List.of("1", "0"), database.endedRecordsBeyond(1));

            var engine = ((SessionLocal) other.unwrap(JdbcConnection.class).getSession()).getDatabase();
            for (SessionLocal session : engine.getSessions(false)) {
                assertEquals(0, session.getViewIndexCache(true).size());
            }
        }
    }

    @Test
    void aJournalOfTheFirstFormatIsMarkedAsThisOne(@TempDir Path state) throws Exception {
        try (StateDirectory directory = StateDirectory.open(state, StateDirectory.Owner.SOLE_HEAD)) {
            Database.inDirectory(directory).close();
            try (Connection other = DriverManager.getConnection(new JournalDisk(state).url());
                    Statement statement = other.createStatement()) {
                statement.execute("UPDATE \"troupe_journal\" SET \"format\" = 1");
            }
            Database.inDirectory(directory).close();
            try (Connection other = DriverManager.getConnection(new JournalDisk(state).url())) {
                assertEquals(Schema.FORMAT, Schema.format(other).orElseThrow());
            }
        }
    }

    @Test
    void thoseWhoAskDuringASyncShareTheNext() throws Exception {
        Semaphore begun = new Semaphore(0);
        Semaphore mayEnd = new Semaphore(0);
        try (GroupedSync syncs = new GroupedSync(() -> {
            begun.release();
            mayEnd.acquireUninterruptibly();
        })) {
            var first = syncs.request().toCompletableFuture();
            begun.acquire();
            var later = Stream.generate(() -> syncs.request().toCompletableFuture())
                    .limit(100)
                    .toList();

            mayEnd.release();
            first.get();
            boolean answeredEarly = later.stream().anyMatch(CompletableFuture::isDone);
            mayEnd.release(later.size());
            later.forEach(CompletableFuture::join);

            assertFalse(answeredEarly);
            assertEquals(1, begun.availablePermits());
        }
    }

    @Test
    void whatIsMadeInAStateDirectoryIsItsOwnersAlone(@TempDir Path folder) throws Exception {
        Path state = folder.resolve("missing/state");
        try (StateDirectory directory = StateDirectory.open(state, StateDirectory.Owner.SOLE_HEAD);
                Database _ = Database.inDirectory(directory);
                Stream<Path> made = Files.walk(state.getParent())) {
            List<Path> files = made.toList();
            assertEquals(5, files.size(), files::toString);
            for (Path file : files) {
                String mode = PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
                assertTrue(mode.endsWith("------"), file + " is " + mode);
            }
        }
    }
}
