package dev.troupe.internal.cluster;

import static dev.troupe.internal.cluster.TestNode.freePort;
import static dev.troupe.internal.cluster.TestNode.head;
import static dev.troupe.internal.cluster.TestNode.other;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TroupeException;
import dev.troupe.internal.journal.StateDirectory;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cluster with one head, under real signals and the default timings. */
class FaultTest {
    private static final RecordId RECORD = RecordId.ofActor("counter");

    @TempDir
    Path state;

    private final int port = freePort();

    @Test
    @Tag("slow")
    void aSoleHeadKeepsItsNodeAndItsLastWriteThroughALongPauseAndASigkill() throws Exception {
        try (NodeProcess first = new NodeProcess(head(port, state));
                TestNode node = TestNode.join(other(freePort(), null, port))) {
            String locked = assertThrows(TroupeException.class, () -> TestNode.join(head(freePort(), state)))
                    .getMessage();
            assertTrue(locked.contains("locked"), locked);

            TestNode closed =
                    TestNode.join(other(freePort(), null, port), Map.of("troupe.cluster.leave-timeout", "100ms"));
            first.signal("STOP");
            closed.close();
            assertTrue(closed.member
                    .system()
                    .getWhenTerminated()
                    .toCompletableFuture()
                    .isDone());
            Thread.sleep(Duration.ofSeconds(8)); // The fault itself: longer than it takes to down a silent member.
            first.signal("CONT");
            node.ask(LedgerId.CURRENT, "who", "epoch 1 of 2");
            for (int i = 0; i < 20; i++) {
                node.ask(RECORD, "live " + i + ".", "has " + i + ".");
            }
            assertFalse(first.heard.has("expelled") || node.heard.has("expelled"));

            NodeId killed = first.id();
            first.kill();
            try (TestNode _ = TestNode.join(head(port, state))) {
                node.heard.await("removed " + killed);
                node.heard.clear();
                node.heard.await("tick");
                assertEquals("19.", node.ask(RECORD, "look", "has"));
                node.ask(LedgerId.CURRENT, "who", "epoch 2 of 2");
                assertFalse(node.heard.has("expelled"));
                node.member.close();
            }
        }
    }

    @Test
    @Tag("slow")
    void aKilledNodeIsDownedBeforeItIsMissedAndPausedOrCutOffOnesLearnLaterThatTheyWere(@TempDir Path files)
            throws Exception {
        Path cuts = files.resolve("cuts");
        try (NodeProcess killed = new NodeProcess(other(freePort(), null, port));
                NodeProcess paused = new NodeProcess(other(freePort(), null, port));
                TestNode head = TestNode.join(head(port, state));
                TestNode cut =
                        TestNode.join(other(freePort(), null, port), Map.of(Partitions.SETTING, cuts.toString()))) {
            head.heard.await("up " + killed.id());
            head.heard.await("up " + paused.id());
            Lines missed = head.missedHeartbeats();
            killed.kill();
            head.heard.await("removed " + killed.id());
            assertFalse(missed.has(killed.id().toString()));

            paused.signal("STOP");
            Files.writeString(cuts, "127.0.0.1:" + port);
            for (NodeId silent : List.of(paused.id(), cut.member.id())) {
                missed.await(silent.toString());
                head.heard.await("unreachable " + silent);
                head.heard.await("removed " + silent);
            }
            assertFalse(cut.heard.has("expelled"));
            paused.signal("CONT");
            Files.delete(cuts);
            paused.heard.await("expelled");
            cut.heard.await("expelled");
            head.ask(LedgerId.CURRENT, "who", "epoch 1 of 1");
        }
    }

    @Test
    @Tag("slow")
    void aHeadThatFindsNoMemberFoundsAgainAndTheOlderGenerationIsToldToGo() throws Exception {
        TestNode first = TestNode.join(head(port, state));
        try (first;
                TestNode node = TestNode.join(other(freePort(), null, port))) {
            first.close();
            try (StateDirectory directory = StateDirectory.open(state, StateDirectory.Owner.SOLE_HEAD)) {
                directory.remember(directory.lineage().orElseThrow(), List.of("127.0.0.1:" + freePort()));
            }
            try (TestNode second = TestNode.join(head(port, state))) {
                assertEquals(first.member.clusterId(), second.member.clusterId());
                String reason = node.heard.await("expelled");
                assertTrue(reason.contains("generation 2"), reason);
                assertEquals(List.of("127.0.0.1:" + port), second.member.addresses());
            }
        }
    }

    @Test
    void aNodeGivesUpOnSeedsThatNeverAnswer() {
        var settings = other(freePort(), null, port);
        String reason = assertThrows(
                        TroupeException.class,
                        () -> TestNode.join(settings, Map.of("troupe.cluster.give-up-after", "100ms")))
                .getMessage();
        assertTrue(reason.contains("localhost:" + port), reason);
    }
}
