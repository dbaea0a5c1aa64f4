package dev.troupe.internal.cluster;

import static dev.troupe.internal.cluster.TestNode.freePort;
import static dev.troupe.internal.cluster.TestNode.head;
import static dev.troupe.internal.cluster.TestNode.other;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TroupeException;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.PoisonPill;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.remote.RemoteActorRefProvider;
import org.apache.pekko.remote.artery.ArteryTransport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Members that are neither plainly alive nor plainly dead. */
class HealthTest {
    @TempDir
    Path state;

    private final int port = freePort();

    @Test
    @Tag("slow")
    void aRestartedHeadWaitsForAPausedMemberAndThenRejoinsIt() throws Exception {
        try (NodeProcess node = new NodeProcess(other(freePort(), null, port))) {
            try (TestNode first = TestNode.join(head(port, state))) {
                first.heard.await("up " + node.id());
                node.signal("STOP");
            }
            // Longer than the rounds that a silent member gets.
            var patience = Map.of("troupe.cluster.give-up-after", "12s");
            String reason = assertThrows(TroupeException.class, () -> TestNode.join(head(port, state), patience))
                    .getMessage();
            assertTrue(reason.contains("accepts connections but does not answer"), reason);

            node.signal("CONT");
            try (TestNode second = TestNode.join(head(port, state))) {
                second.heard.await("up " + node.id());
                assertFalse(node.heard.has("expelled"));
            }
        }
    }

    @Test
    @Tag("slow")
    void aMemberWithHeartbeatsButNoMessagesIsUnreachableAndThenDown() throws Exception {
        var hasty = Map.of("troupe.cluster.probe-interval", "100ms", "troupe.cluster.quarrel", "200ms");
        try (TestNode head = TestNode.join(head(port, state), hasty);
                TestNode sound = TestNode.join(other(freePort(), null, port));
                TestNode mute = TestNode.join(other(freePort(), null, port))) {
            head.ask(LedgerId.CURRENT, "who", "epoch 1 of 3");
            classic(mute).actorSelection(ProbeShell.FRAMES_PATH).tell(PoisonPill.getInstance(), ActorRef.noSender());

            head.heard.await("unreachable " + mute.member.id());
            head.heard.await("removed " + mute.member.id());
            mute.heard.await("expelled");
            sound.ask(LedgerId.CURRENT, "who", "epoch 1 of 2");
        }
    }

    @Test
    @Tag("slow")
    void aKilledNodeIsStillDownedAtOnceAfterItHasDroppedTheHeadsIdleConnection() throws Exception {
        try (TestNode head = TestNode.join(head(port, state));
                TestNode node = TestNode.join(
                        other(freePort(), null, port), Map.of("troupe.cluster.handshake-timeout", "2s"))) {
            head.heard.await("up " + node.member.id());
            int artery = Cluster.get(classic(node)).selfAddress().getPort().orElseThrow();
            for (int deadlines = 0; deadlines < 2; deadlines++) {
                try (var idle = new Socket(InetAddress.getLoopbackAddress(), artery)) {
                    idle.getInputStream().readAllBytes();
                } catch (SocketException _) {
                    // Dropped by a reset.
                }
            }
            assertFalse(head.heard.has("removed"));

            Lines missed = head.missedHeartbeats();
            ActorSystems.stop(node.member.system());
            head.heard.await("removed " + node.member.id());
            assertFalse(missed.has(node.member.id().toString()));
        }
    }

    @Test
    void aMemberThatHasLeftIsNeverUnreachableThoughItsRemovalIsHeldUp() throws Exception {
        try (TestNode head = TestNode.join(head(port, state));
                TestNode node = TestNode.join(other(freePort(), null, port))) {
            head.ask(LedgerId.CURRENT, "who", "epoch 1 of 2");
            NodeId id = node.member.id();
            var exiting = Cluster.get(classic(node))
                    .selfMember()
                    .copy(MemberStatus.leaving())
                    .copy(MemberStatus.exiting());
            var membership = classic(head).actorSelection("/system/troupe-membership");
            membership.tell(new ClusterEvent.MemberExited(exiting), ActorRef.noSender());
            membership.tell(new ClusterEvent.UnreachableMember(exiting), ActorRef.noSender());

            head.heard.await("removed " + id);
            head.ask(LedgerId.CURRENT, "who", "epoch 1 of 1");
            assertFalse(head.heard.has("unreachable " + id));
        }
    }

    /** apache/pekko#661 */
    @Test
    void workThatKeepsItselfBusyStarvesNoDispatcherThatHeartbeatsPass() throws Exception {
        try (TestNode head = TestNode.join(head(port, state))) {
            for (String name : List.of(
                    "actor.internal-dispatcher", "actor.default-dispatcher", "remote.default-remote-dispatcher")) {
                Executor dispatcher = classic(head).dispatchers().lookup("pekko." + name);
                AtomicBoolean busy = new AtomicBoolean(true);
                CountDownLatch fromOutside = new CountDownLatch(100);
                try {
                    for (int i = 0; i < 100; i++) {
                        dispatcher.execute(() -> {
                            fromOutside.countDown();
                            repeat(dispatcher, busy);
                        });
                    }
                    assertTrue(fromOutside.await(30, TimeUnit.SECONDS), name);
                } finally {
                    busy.set(false);
                }
            }
        }
    }

    @Test
    void arteryKeepsNoTablesThatARestartedPeerWouldLack() {
        try (TestNode head = TestNode.join(head(port, state))) {
            var provider = (RemoteActorRefProvider) ((ExtendedActorSystem) classic(head)).provider();
            assertEquals(
                    "NoInboundCompressions$",
                    ((ArteryTransport) provider.transport())
                            ._inboundCompressions()
                            .getClass()
                            .getSimpleName());
        }
    }

    private static void repeat(Executor dispatcher, AtomicBoolean busy) {
        if (busy.get()) {
            dispatcher.execute(() -> repeat(dispatcher, busy));
        }
    }

    private static ActorSystem classic(TestNode node) {
        return node.member.system().classicSystem();
    }
}
