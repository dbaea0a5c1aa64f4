package dev.troupe.internal.cluster;

import static dev.troupe.internal.cluster.TestNode.freePort;
import static dev.troupe.internal.cluster.TestNode.head;
import static dev.troupe.internal.cluster.TestNode.other;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.wire.LedgerId;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ArteryConnectionsTest {
    private static final int STRANGERS = 256;
    private static final Map<String, String> NO_DEADLINE = Map.of("troupe.cluster.handshake-timeout", "1h");

    private final int port = freePort();
    private final List<Socket> sockets = new ArrayList<>();

    @TempDir
    Path state;

    @AfterEach
    void hangUp() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Test
    void silentStrangersPushOutEachOtherButNoMemberAndANodeStillJoins() throws Exception {
        try (TestNode head = TestNode.join(head(port, state), NO_DEADLINE)) {
            Socket member = authenticated(head);
            Socket oldest = open();
            awaitTurnedAway();
            for (int i = 1; i < STRANGERS; i++) {
                open();
            }
            Socket newest = open();

            awaitDropped(oldest);
            assertOpen(newest);
            assertOpen(member);
            try (TestNode node = TestNode.join(other(freePort(), null, port))) {
                node.ask(LedgerId.CURRENT, "who", "epoch 1 of 2");
            }
            hangUp();
        }
    }

    @Test
    void aHandshakeHasADeadlineAndAConnectionThatMetItStays() throws Exception {
        try (TestNode head = TestNode.join(head(port, state), Map.of("troupe.cluster.handshake-timeout", "3s"))) {
            Socket member = authenticated(head);
            Socket silent = open();
            Socket stalled = open();
            stalled.getOutputStream().write(new byte[] {22, 3, 3});

            awaitDropped(silent);
            awaitDropped(stalled);
            assertOpen(member);
            hangUp();
        }
    }

    @Test
    void aConnectionThatHasEndedTakesNoPlace() throws Exception {
        try (TestNode _ = TestNode.join(head(port, state), NO_DEADLINE);
                Socket silent = open()) {
            for (int i = 0; i < STRANGERS + 10; i++) {
                awaitTurnedAway();
            }

            assertOpen(silent);
        }
    }

    @Test
    void aMemberThatIsPushedOutConnectsAgain() throws Exception {
        int limit = 8;
        var few = Map.of("troupe.cluster.authenticated-connections", Integer.toString(limit));
        try (TestNode head = TestNode.join(head(port, state), few);
                TestNode node = TestNode.join(other(freePort(), null, port))) {
            node.ask(LedgerId.CURRENT, "who", "epoch 1 of 2");
            Socket afterTheNodes = authenticated(head);
            for (int i = 0; i < 2 * limit; i++) {
                authenticated(head);
            }

            awaitDropped(afterTheNodes);
            node.heard.clear();
            node.ask(LedgerId.CURRENT, "who", "epoch 1 of 2");
            assertFalse(node.heard.has("expelled"));
            hangUp();
        }
    }

    private Socket open() throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port + HostPort.ARTERY);
        socket.setSoTimeout(60_000);
        sockets.add(socket);
        return socket;
    }

    private Socket authenticated(TestNode node) throws IOException {
        var socket = (SSLSocket) node.member.credentials().tls().sockets().createSocket(open(), "troupe", port, true);
        socket.startHandshake();
        return socket;
    }

    /** Since the port takes connections in turn, this also waits for those that were opened before. */
    private void awaitTurnedAway() throws IOException {
        try (Socket socket = open()) {
            socket.getOutputStream().write("This is not TLS".getBytes(UTF_8));
            awaitDropped(socket);
        }
    }

    private static void awaitDropped(Socket socket) throws SocketTimeoutException {
        try {
            socket.getInputStream().transferTo(OutputStream.nullOutputStream());
        } catch (SocketTimeoutException stillOpen) {
            throw stillOpen;
        } catch (IOException _) {
            // A reset is a way to drop it too.
        }
    }

    private static void assertOpen(Socket socket) throws IOException {
        socket.setSoTimeout(1);
        assertThrows(SocketTimeoutException.class, () -> socket.getInputStream().read());
    }
}
