package dev.troupe.internal.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.typesafe.config.ConfigFactory;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.grpc.ProbeResult.Description;
import dev.troupe.internal.grpc.ProbeResult.Listed;
import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.link.Dialer;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.CodeMessage;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.http.javadsl.ServerBinding;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GrpcTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Credentials CREDENTIALS = CredentialsFile.fresh();
    private static final String HOST = "127.0.0.1";
    private static final BlockingQueue<Link> ACCEPTED = new LinkedBlockingQueue<>();
    private static final AtomicBoolean UP = new AtomicBoolean();
    private static ActorSystem<Void> system;
    private static int port;

    @BeforeAll
    static void serve() {
        var tuning = ConfigFactory.defaultReference().getConfig("troupe.tuning").withOnlyPath("pekko.http");
        system = ActorSystem.create(Behaviors.empty(), "grpc", tuning.withFallback(ConfigFactory.defaultReference()));
        var binding = (ServerBinding) GrpcServer.start(
                        system,
                        new HostPort(HOST, 0),
                        CREDENTIALS.tls(),
                        GrpcTest::description,
                        ACCEPTED::add,
                        GrpcServer.Api.NONE)
                .toCompletableFuture()
                .join();
        port = binding.localAddress().getPort();
    }

    @BeforeEach
    void comeUp() {
        UP.set(true);
    }

    @AfterAll
    static void stop() {
        system.terminate();
        system.getWhenTerminated().toCompletableFuture().join();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void allThatIsSentArrivesInOrderFromBeforeListeningUntilTheClose(boolean fromDriver) throws Exception {
        Link driver =
                ServiceLoader.load(Dialer.class).findFirst().orElseThrow().dial(HOST, port, CREDENTIALS, PATIENCE);
        Link node = ACCEPTED.take();
        Link sender = fromDriver ? driver : node;
        List<Message> messages = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            messages.add(new CodeMessage.Offer(
                    new Code(List.of(new Code.Local(i == 1000 ? "x".repeat(12 << 20) : "m" + i)))));
        }
        messages.forEach(sender::send);
        Heard atSender = new Heard(sender);
        Heard atReceiver = new Heard(fromDriver ? node : driver);
        atReceiver.count.acquire(messages.size());

        List<Message> last = List.of(new LinkMessage.Ping(), new LinkMessage.Pong());
        sender.send(last);
        sender.close();
        messages.addAll(last);
        assertEquals("the link was closed", atReceiver.closed.get());
        assertTrue(messages.equals(atReceiver.messages));
        assertNotNull(atSender.closed.get());
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            assertTrue(
                    !thread.getName().contains("troupe-grpc") || thread.join(Duration.ofSeconds(20)), thread.getName());
        }
    }

    @Test
    void aDriverThatVanishesIsNoticed() throws Exception {
        DialedLink driver = (DialedLink) new GrpcDialer().dial(HOST, port, CREDENTIALS, PATIENCE);
        Heard atNode = new Heard(ACCEPTED.take());
        driver.release();
        assertNotNull(atNode.closed.get());
    }

    @Test
    void anotherProtocolVersionIsRefusedForGood() {
        var refusal = assertThrows(
                ClusterUnavailableException.class,
                () -> new GrpcDialer(Wire.VERSION + 1).dial(HOST, port, CREDENTIALS, PATIENCE));
        assertTrue(
                refusal.getMessage().contains("speaks Troupe protocol version " + Wire.VERSION), refusal.getMessage());
        assertTrue(ACCEPTED.isEmpty());
    }

    @Test
    void aLinkBeyondTheLimitIsToldSoAndOneThatClosesMakesRoom() throws Exception {
        var binding = (ServerBinding) GrpcServer.start(
                        system,
                        new HostPort(HOST, 0),
                        CREDENTIALS.tls(),
                        GrpcTest::description,
                        ACCEPTED::add,
                        GrpcServer.Api.NONE,
                        1)
                .toCompletableFuture()
                .join();
        int narrow = binding.localAddress().getPort();
        for (int round = 0; round < 2; round++) {
            DialedLink driver = (DialedLink) new GrpcDialer().dial(HOST, narrow, CREDENTIALS, PATIENCE);
            Heard atNode = new Heard(ACCEPTED.take());
            var refusal =
                    assertThrows(IOException.class, () -> new GrpcDialer().dial(HOST, narrow, CREDENTIALS, PATIENCE));
            assertTrue(refusal.getMessage().contains("limit of 1 links"), refusal.getMessage());
            assertEquals(description(), ask(narrow, PATIENCE));
            driver.release();
            assertNotNull(atNode.closed.get());
        }
    }

    @Test
    void aNodeThatIsNotUpTakesNoLink() {
        UP.set(false);
        var failure = assertThrows(IOException.class, () -> new GrpcDialer().dial(HOST, port, CREDENTIALS, PATIENCE));
        assertTrue(failure.getMessage().contains("not a member"), failure.getMessage());
    }

    @Test
    void aNodeDescribesItselfAndASilentPortIsToldFromAClosedOne() throws Exception {
        assertEquals(description(), ask(port, PATIENCE));
        int other;
        try (ServerSocket silent = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
            other = silent.getLocalPort();
            assertEquals(new ProbeResult.Silent(), ask(other, Duration.ofMillis(200)));
            assertThrows(
                    IOException.class, () -> new GrpcDialer().dial(HOST, other, CREDENTIALS, Duration.ofMillis(200)));
        }
        assertEquals(new ProbeResult.Absent(), ask(other, PATIENCE));
        var failure = assertThrows(IOException.class, () -> new GrpcDialer().dial(HOST, other, CREDENTIALS, PATIENCE));
        assertTrue(failure.getMessage().contains("refused"), failure.getMessage());
    }

    private static ProbeResult ask(int at, Duration timeout) {
        HostPort node = new HostPort(HOST, at);
        try (NodeProbe probe = new NodeProbe(List.of(node), CREDENTIALS.tls(), timeout)) {
            probe.done(_ -> false).join();
            return probe.answers().get(node);
        }
    }

    private static Description description() {
        Listed self = new Listed(new NodeId(-5), new HostPort(HOST, 7400), true, UP.get(), true);
        return new Description(self, new ClusterIdentity("cafe", 2), 1, List.of(self));
    }

    private static final class Heard implements Link.Listener {
        final List<Message> messages = new ArrayList<>();
        final Semaphore count = new Semaphore(0);
        final CompletableFuture<String> closed = new CompletableFuture<>();

        Heard(Link link) {
            link.listen(this);
        }

        @Override
        public void received(List<Message> batch) {
            messages.addAll(batch);
            count.release(batch.size());
        }

        @Override
        public void closed(String reason) {
            closed.complete(reason);
        }
    }
}
