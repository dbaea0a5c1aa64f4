package dev.troupe.internal.store.transfer;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ShortcutsTest {
    private static final Credentials OURS = CredentialsFile.fresh();
    private static final NodeId SENDER = new NodeId(1);
    private static final NodeId RECEIVER = new NodeId(2);

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ExecutorService receiving = Executors.newCachedThreadPool();
    private final BlockingQueue<byte[]> arrived = new LinkedBlockingQueue<>();
    private ObjectServer server;

    @BeforeEach
    void listen() throws IOException {
        server = ObjectServer.bind(
                RECEIVER, OURS, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), Duration.ofMinutes(1));
        Shortcuts shortcuts = new Shortcuts(RECEIVER, OURS, _ -> false);
        shortcuts.listen((from, bytes) -> arrived.add(from.equals(SENDER) ? bytes : new byte[0]));
        server.start(null, shortcuts, receiving);
    }

    @AfterEach
    void stop() throws IOException {
        server.close();
        for (ExecutorService each : List.of(threads, receiving)) {
            each.shutdownNow();
            each.close();
        }
    }

    private Shortcuts sender(Predicate<Runnable> starter) {
        Shortcuts shortcuts = new Shortcuts(SENDER, OURS, starter);
        shortcuts.up(RECEIVER, server.address());
        return shortcuts;
    }

    private Shortcuts opened() throws InterruptedException {
        Shortcuts shortcuts = sender(work -> threads.submit(work) != null);
        while (!shortcuts.offer(RECEIVER, new byte[1])) {
            Thread.onSpinWait();
        }
        assertEquals(1, arrived.take().length);
        return shortcuts;
    }

    @Test
    void aFewMessagesOpenNoConnection() {
        Shortcuts shortcuts = sender(_ -> fail("a thread was started"));
        for (int i = 1; i < Shortcuts.BUSY; i++) {
            assertFalse(shortcuts.offer(RECEIVER, new byte[1]));
        }
    }

    @Test
    void messagesOfAnySizeArriveWholeAndInOrder() throws InterruptedException {
        Shortcuts shortcuts = opened();
        SplittableRandom random = new SplittableRandom(1);
        List<byte[]> sent =
                Stream.of(1, 300_000, 7, 1 << 20, 16_384).map(byte[]::new).toList();
        sent.forEach(random::nextBytes);

        sent.forEach(message -> assertTrue(shortcuts.offer(RECEIVER, message)));

        for (byte[] message : sent) {
            assertArrayEquals(message, arrived.take());
        }
        assertFalse(shortcuts.offer(RECEIVER, new byte[2 << 20]));
    }

    @Test
    void onceTheReceiverHasGoneMessagesAreLeftToTheCaller() throws InterruptedException {
        Shortcuts shortcuts = opened();

        receiving.shutdownNow();
        receiving.close();

        while (shortcuts.offer(RECEIVER, new byte[1])) {
            Thread.onSpinWait();
        }
        assertFalse(shortcuts.offer(RECEIVER, new byte[1]));
    }
}
