package dev.troupe.internal.cluster;

import static dev.troupe.internal.cluster.TestNode.freePort;
import static dev.troupe.internal.cluster.TestNode.head;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.typesafe.config.ConfigFactory;
import dev.troupe.TroupeException;
import dev.troupe.internal.connect.HeadTimeout;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.RecordId;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URL;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemberStorageTest {
    private static final String URL = "jdbc:postgresql://127.0.0.1:";

    @TempDir
    Path state;

    @Test
    void theJournalIsTrimmedAndKeepsOnlyTheNewestEndedRecords() throws Exception {
        var few = Map.of("troupe.journal.ended-records", "2", "troupe.journal.sweep-interval", "100ms");
        try (TestNode head = TestNode.join(head(freePort(), state), few);
                Connection journal = journal()) {
            for (int i = 0; i < 40; i++) {
                head.ask(RecordId.ofActor("busy"), "live " + i + ".", "has " + i + ".");
            }
            for (int i = 0; i < 6; i++) {
                head.ask(RecordId.ofActor("r" + i), "end r" + i, "has r" + i);
            }
            head.ask(RecordId.ofActor("absent"), "look", "has nothing");
            List<String> kept = List.of("ledger", "record/actor/busy", "record/actor/r4", "record/actor/r5");
            while (!column(journal, "DISTINCT \"persistence_id\" FROM \"event_journal\" ORDER BY 1")
                            .equals(kept)
                    || column(journal, "1 FROM \"event_journal\"").size() > 12
                    || column(journal, "1 FROM \"snapshot\"").size() > 2) {
                head.heard.await("tick");
            }
            assertEquals(
                    "{\"text\":\"39.\",\"live\":true,\"owner\":{\"value\":"
                            + head.member.id().value() + "}}",
                    column(journal, "UTF8TOSTRING(\"snapshot_payload\") FROM \"snapshot\" ORDER BY \"sequence_number\"")
                            .getLast());
            head.ask(RecordId.ofActor("r0"), "look", "has nothing");
        }
    }

    private static final class Mark extends Event {}

    @Test
    void aFoundingAndARecordsAnswerEachFollowASyncOfTheJournal(@TempDir Path other) throws Exception {
        Path events = other.resolve("events.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.FileForce").withThreshold(Duration.ZERO);
            recording.start();
            try (MemberStorage storage = MemberStorage.open(head(freePort(), state))) {
                new Mark().commit();
                storage.advance(storage.lineage());
                new Mark().commit();
            }
            try (TestNode head = TestNode.join(head(freePort(), state))) {
                head.ask(LedgerId.CURRENT, "now", "epoch");
                new Mark().commit();
                head.ask(RecordId.ofActor("a"), "end written", "has written");
                new Mark().commit();
            }
            recording.dump(events);
        }
        String order = RecordingFile.readAllEvents(events).stream()
                .sorted(Comparator.comparing(RecordedEvent::getEndTime))
                .map(event -> !event.hasField("path")
                        ? "|"
                        : String.valueOf(event.getString("path")).endsWith("journal.mv.db") ? "s" : "")
                .collect(Collectors.joining());
        // One sync at each opening and closing, for each founding, for the ledger's epoch and for the record.
        assertEquals("s|s|ssss|s|s", order);
    }

    @Test
    void driversWaitForAHeadAsLongAsNodesDo() {
        assertEquals(
                HeadTimeout.DEFAULT,
                ConfigFactory.parseResources("reference.conf").getDuration("troupe.cluster.give-up-after"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "newer directory",
                "newer journal",
                "garbled directory",
                "garbled journal",
                "empty journal",
                "no journal",
                "no directory",
                "locked"
            })
    void aStateDirectoryThatWillNotDoIsRefusedAndLeftUntouched(String fault) throws Exception {
        MemberSettings settings = head(freePort(), state);
        try (MemberStorage storage = MemberStorage.open(settings)) {
            storage.advance(storage.lineage());
            storage.remember(storage.lineage(), new MemberList(), new HostPort("127.0.0.1", settings.port()));
        }
        Path memory = state.resolve("member.json");
        Path file = state.resolve("journal.mv.db");
        switch (fault) {
            case "newer directory" -> Files.writeString(memory, "{\"format\": 99, \"other\": []}");
            case "newer journal" -> {
                try (Connection journal = journal();
                        Statement statement = journal.createStatement()) {
                    statement.execute("UPDATE \"troupe_journal\" SET \"format\" = 99");
                }
            }
            case "garbled directory" ->
                Files.writeString(memory, Files.readString(memory).substring(0, 20));
            case "garbled journal" -> Files.writeString(file, "garbage".repeat(5000));
            case "empty journal" -> Files.writeString(file, "");
            case "no journal" -> Files.delete(file);
            case "no directory" -> Files.delete(memory);
            default -> {}
        }
        try (MemberStorage _ = fault.equals("locked") ? MemberStorage.open(settings) : null) {
            Map<Path, String> before = contents();
            assertRefused(
                    fault.equals("locked") ? "locked" : fault.startsWith("newer") ? "newer release" : "damaged",
                    settings);
            assertEquals(before, contents());
        }
    }

    @Test
    void settingsThatCannotWorkAreRefusedWithTheReasonAndLeaveNothing() throws Exception {
        Path fresh = state.resolve("a/b");
        assertRefused("two heads", heads(2, fresh, URL + freePort() + "/x"));
        assertRefused("1, 3 or 5", heads(4, fresh, URL + freePort() + "/x"));
        assertRefused("shared database", heads(3, fresh, null));
        assertRefused("jdbc:postgresql://HOST", heads(3, fresh, "jdbc:h2:mem:x"));
        assertRefused("PostgreSQL cannot be opened", heads(3, fresh, URL + freePort() + "/x?user=me@site"));
        assertRefused("HOST:PORT", head(freePort(), fresh, "localhost"));
        assertRefused("takes four", head(65_535, fresh));
        assertRefused(
                "--seed-nodes",
                new MemberSettings(
                        false, false, "127.0.0.1", "127.0.0.1", freePort(), List.of(), 1, fresh, null, null, null));
        for (int offset : List.of(0, HostPort.ARTERY)) {
            int port = freePort();
            try (var _ = new ServerSocket(port + offset, 1, InetAddress.getLoopbackAddress())) {
                assertRefused("cannot listen on 127.0.0.1:" + (port + offset), head(port, fresh));
            }
        }
        assertEquals(Map.of(), contents());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:postgresql://localhost:1/x?user=me&password=hush",
                "jdbc:postgresql://localhost:1/x?sslpassword=hush",
                "jdbc:postgresql://localhost:1/x?user=me;Password=hush",
                "jdbc:postgresql://me:hush@localhost:1/x",
                "postgres://localhost:1/x?password=hush"
            })
    void aPasswordInTheJournalsUrlIsRefusedUnquoted(String url) {
        var refusal = assertThrows(TroupeException.class, () -> TestNode.join(heads(3, state, url)));

        assertTrue(refusal.getMessage().contains("TROUPE_JOURNAL_PASSWORD"), refusal.getMessage());
        assertFalse(refusal.getMessage().contains("hush"));
    }

    private static MemberSettings heads(int count, Path directory, String url) {
        return new MemberSettings(
                false, true, "127.0.0.1", "127.0.0.1", freePort(), List.of(), count, directory, url, null, null);
    }

    private static void assertRefused(String reason, MemberSettings settings) {
        String message = assertThrows(
                        TroupeException.class,
                        () -> ClusterMember.create(settings, "a", Fakes.ROLES).close())
                .getMessage();
        assertTrue(message.contains(reason), message);
    }

    private Connection journal() throws SQLException {
        return DriverManager.getConnection("jdbc:h2:troupe:" + state.resolve("journal"));
    }

    private static List<String> column(Connection journal, String selection) throws SQLException {
        try (Statement statement = journal.createStatement();
                ResultSet rows = statement.executeQuery("SELECT " + selection)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(1));
            }
            return values;
        }
    }

    private Map<Path, String> contents() throws IOException {
        Map<Path, String> contents = new TreeMap<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(state)) {
            for (Path file : files) {
                contents.put(file, Files.size(file) + " bytes at " + Files.getLastModifiedTime(file));
            }
        }
        return contents;
    }
}
