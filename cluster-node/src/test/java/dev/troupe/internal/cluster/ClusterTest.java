package dev.troupe.internal.cluster;

import static dev.troupe.internal.cluster.TestNode.freePort;
import static dev.troupe.internal.cluster.TestNode.head;
import static dev.troupe.internal.cluster.TestNode.other;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TroupeException;
import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.journal.StateDirectory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ClusterTest {
    private static final RecordId RECORD = RecordId.of(new JobId(1));

    @TempDir
    Path state;

    private final int port = freePort();

    @Test
    void aNameIsRefusedWhileItIsInUseAndFreeOnceItsNodeHasGone() throws Exception {
        String name = "rack 1.2.3.4/${a}+%";
        try (TestNode head = TestNode.join(head(port, state), "head")) {
            int first = freePort();
            try (var _ = TestNode.join(other(first, null, port), name)) {
                String refusal = assertThrows(
                                TroupeException.class, () -> TestNode.join(other(freePort(), null, port), name))
                        .getMessage();
                assertTrue(refusal.contains("'" + name + "' is in use by the node at 127.0.0.1:" + first), refusal);
            }
            int second = freePort();
            try (TestNode heir = TestNode.join(other(second, null, port), name)) {
                assertEquals("127.0.0.1:" + second, head.heard.await("up " + heir.member.id()));
            }
        }
    }

    @Test
    void aJoinWaitsForNoRoundOfGossipAndNoTickOfTheLeader() throws Exception {
        Map<String, String> never = Map.of(
                "troupe.cluster.gossip-interval",
                "1h",
                "pekko.cluster.gossip-interval",
                "1h",
                "pekko.cluster.leader-actions-interval",
                "1h",
                "troupe.cluster.leave-timeout",
                "1ms");
        // The member with the lowest port leads: first the head, and then another.
        int higher = freePort();
        try (TestNode head = TestNode.join(head(higher, state), never);
                TestNode leader = TestNode.join(other(port, null, higher), never);
                TestNode last = TestNode.join(other(freePort(), null, higher), never)) {
            head.heard.await("up " + last.member.id());
            leader.heard.await("up " + last.member.id());
            assertEquals(3, last.member.addresses().size());
        }
    }

    @Test
    void aNodeJoinsExchangesLargeFramesAndLeaves() throws Exception {
        try (TestNode head = TestNode.join(head(port, state))) {
            int second = freePort();
            NodeId left;
            try (TestNode node = TestNode.join(other(second, null, port))) {
                left = node.member.id();
                assertEquals("127.0.0.1:" + second, head.heard.await("up " + left));
                assertEquals(List.of("127.0.0.1:" + port, "127.0.0.1:" + second), node.member.addresses());
                assertEquals(head.member.clusterId(), node.member.clusterId());
                node.ask(LedgerId.CURRENT, "who", "epoch 1 of 2");

                String large = "0123456789abcde".repeat(1 << 20);
                node.send(head.member.id(), "large " + large);
                assertTrue(large.equals(head.heard.await("large")));
                String note = large.substring(0, 8 << 20);
                node.send(RECORD, "end " + note);
                assertTrue(note.equals(node.heard.await("has")));
            }
            head.heard.await("removed " + left);
            head.ask(LedgerId.CURRENT, "who", "epoch 1 of 1");
        }
    }

    @Test
    void aNodeReachesTheSuccessorOfAnotherThoughThatNeverCallsIt() throws Exception {
        Map<String, String> quiet =
                Map.of("troupe.cluster.gossip-interval", "1h", "troupe.cluster.leave-timeout", "1ms");
        int reused = freePort();
        try (TestNode head = TestNode.join(head(port, state));
                TestNode sender = TestNode.join(other(freePort(), null, port))) {
            NodeId first;
            try (TestNode node = TestNode.join(other(reused, null, port))) {
                first = node.member.id();
                sender.heard.await("up " + first);
                sender.send(first, "hello first");
                node.heard.await("hello");
            }
            head.heard.await("removed " + first);
            try (TestNode heir = TestNode.join(other(reused, null, port), quiet)) {
                sender.heard.await("up " + heir.member.id());
                Lines missed = sender.missedHeartbeats();
                heir.heard.await("hello", () -> sender.send(heir.member.id(), "hello heir"));
                assertFalse(missed.has(heir.member.id().toString()));
            }
        }
    }

    @Test
    void aSoleHeadThatWasClosedComesBackToItsNodeAndWakesItsRecords() throws Exception {
        TestNode first = TestNode.join(head(port, state));
        try (first;
                TestNode node = TestNode.join(other(freePort(), null, port))) {
            node.ask(RECORD, "live kept", "has kept");
            first.close();
            try (TestNode second = TestNode.join(head(port, state))) {
                node.heard.await("removed " + first.member.id());
                node.heard.clear();
                node.heard.await("tick");
                assertEquals("kept", node.ask(RECORD, "look", "has"));
                node.ask(LedgerId.CURRENT, "who", "epoch 2 of 2");
                assertEquals(first.member.clusterId(), second.member.clusterId());
                assertFalse(node.heard.has("expelled"));
                node.member.close();
            }
        }
    }

    @Test
    void aSecondHeadAndANodeOfAnotherClusterAreRefused(@TempDir Path elsewhere) throws Exception {
        try (StateDirectory directory = StateDirectory.open(elsewhere.resolve("node"), StateDirectory.Owner.OTHER)) {
            directory.remember(new ClusterIdentity("cafe", 1), List.of());
        }
        try (TestNode head = TestNode.join(head(port, state, "localhost:" + port))) {
            Path fresh = elsewhere.resolve("head");
            String twoHeads = assertThrows(
                            TroupeException.class, () -> TestNode.join(head(freePort(), fresh, "localhost:" + port)))
                    .getMessage();
            assertTrue(twoHeads.contains("already has its head"), twoHeads);
            assertFalse(Files.exists(fresh));

            String wrongId = assertThrows(
                            TroupeException.class,
                            () -> TestNode.join(other(freePort(), elsewhere.resolve("node"), port)))
                    .getMessage();
            assertTrue(wrongId.contains("cafe") && wrongId.contains(head.member.clusterId()), wrongId);
        }
    }
}
