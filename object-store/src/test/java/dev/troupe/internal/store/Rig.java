package dev.troupe.internal.store;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.typesafe.config.ConfigFactory;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.StoreReport;
import dev.troupe.internal.wire.WorkerId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts real stores on loopback, in a folder of its own, and closes all that a test has left open. */
final class Rig implements AfterEachCallback {
    static final Credentials CREDENTIALS = CredentialsFile.fresh();
    static final int MIB = 1 << 20;
    static final JobId JOB = new JobId(7);
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final AtomicLong lastId = new AtomicLong();
    final Path folder = temporaryFolder();
    final ExecutorService background = Executors.newCachedThreadPool();
    StoreConstants constants = StoreConstants.STANDARD;
    Duration fullWait = PATIENCE;
    long keepFreeBytes;

    static BlobId blob(long number) {
        return new BlobId(JOB, WorkerId.DRIVER, number);
    }

    static MemorySegment bytes(long seed, int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(seed).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    static void assertBytes(long seed, int size, MemorySegment actual) {
        assertEquals(-1, bytes(seed, size).mismatch(actual), "the first byte that differs");
    }

    static void eventually(String claim, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.call()) {
            assertTrue(System.nanoTime() < deadline, "never true: " + claim);
            LockSupport.parkNanos(2_000_000);
        }
    }

    static <T extends Throwable> T failure(Class<T> type, Future<?> future) {
        return assertInstanceOf(
                type,
                assertThrows(ExecutionException.class, () -> future.get(30, TimeUnit.SECONDS))
                        .getCause());
    }

    static void assertMentions(String expected, Throwable thrown) {
        assertTrue(thrown.getMessage().contains(expected), thrown.getMessage());
    }

    static List<Path> filesIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }

    Node node(long capacityBytes, long spillQuotaBytes) throws IOException {
        return own(new Node(capacityBytes, spillQuotaBytes));
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        background.shutdownNow();
        for (AutoCloseable resource : opened) {
            resource.close();
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }

    private static Path temporaryFolder() {
        try {
            return Files.createTempDirectory("troupe-store-test");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    final class Node implements NodeStore.Listener, AutoCloseable {
        final NodeId id = new NodeId(lastId.incrementAndGet());
        final Path scratch = Files.createDirectory(folder.resolve("scratch-" + id));
        final Path codeCache = folder.resolve("code-" + id);
        final List<BlobId> copied = new CopyOnWriteArrayList<>();
        final List<BlobId> dropped = new CopyOnWriteArrayList<>();
        final NodeStore store;
        volatile Consumer<List<JobId>> whenPressed = _ -> {};
        final ActorSystem<?> system;

        private Node(long capacityBytes, long spillQuotaBytes) throws IOException {
            InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            store = NodeStore.open(
                    new StoreSettings(
                            id,
                            scratch,
                            capacityBytes,
                            spillQuotaBytes,
                            keepFreeBytes,
                            anyPort,
                            CREDENTIALS,
                            codeCache,
                            fullWait),
                    constants,
                    this);
            system = ActorSystem.create(store.behavior(), "store", ConfigFactory.parseString("pekko.loglevel = OFF"));
        }

        Client client(boolean sameMachine) {
            return new Client(this, lastId.incrementAndGet(), sameMachine);
        }

        InetSocketAddress address() {
            return store.objectPort().orElseThrow();
        }

        void meet(Node other) {
            store.peerUp(other.id, other.address());
            other.store.peerUp(id, address());
        }

        StoreReport report() throws Exception {
            return store.report().toCompletableFuture().get(30, TimeUnit.SECONDS);
        }

        void awaitEmpty() throws Exception {
            eventually(
                    "the store is empty",
                    () -> report().equals(new StoreReport(report().capacityBytes(), 0, 0, 0, List.of())));
            eventually("the spill folder is empty", () -> filesIn(scratch).isEmpty());
        }

        @Override
        public void copied(BlobId blob) {
            copied.add(blob);
        }

        @Override
        public void dropped(BlobId blob) {
            dropped.add(blob);
        }

        @Override
        public void pressed(List<JobId> jobs) {
            whenPressed.accept(jobs);
        }

        @Override
        public void close() {
            store.close();
            system.terminate();
        }
    }
}
