package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.internal.code.ClassFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An id or a time that is made on first use is one for the whole job, though a task needs it first. */
@Tag("slow")
@SuppressWarnings("NonFinalStaticField")
class FirstUseStaticsTest extends OnEmbeddedCluster {
    static final class LazyRun {
        private static String id;
        private static volatile UUID checked;
        private static Instant began;
        private static long millis;
        private static LazyRun instance;

        private final UUID own = UUID.randomUUID();

        private static String newId() {
            return "run-" + UUID.randomUUID();
        }

        static String fileFor(int part) {
            if (id == null) {
                id = newId();
            }
            return id + "/" + part;
        }

        static UUID checked() {
            UUID seen = checked;
            if (seen == null) {
                synchronized (LazyRun.class) {
                    seen = checked;
                    if (seen == null) {
                        seen = UUID.randomUUID();
                        checked = seen;
                    }
                }
            }
            return seen;
        }

        static Instant began() {
            if (began != null) {
                return began;
            }
            began = Instant.now();
            return began;
        }

        static LazyRun get() {
            if (instance == null) {
                instance = new LazyRun();
            }
            return instance;
        }

        static List<Object> all() {
            if (millis == 0) {
                millis = System.currentTimeMillis();
            }
            return List.of(fileFor(1), checked(), began(), millis, get().own);
        }
    }

    @Test
    void theDriverLaterFindsWhatItsTasksHad() {
        List<Object> workers = cluster().submit(LazyRun::all).get();
        assertEquals(LazyRun.all(), workers);
        assertEquals(workers, cluster().submit(LazyRun::all).get());
    }

    static final class Early {
        private static final AtomicReference<UUID> ID = new AtomicReference<>();
        private static String name;
        private static long millis;

        private Early() {}

        static String name() {
            if (name != null) {
                return name;
            }
            name = "run-" + UUID.randomUUID();
            return name;
        }

        static List<Object> all() {
            ID.compareAndSet(null, UUID.randomUUID());
            if (millis == 0) {
                millis = System.currentTimeMillis();
            }
            return List.of(ID.get(), name(), millis);
        }
    }

    @Test
    void whatTheDriverHasMadeFirstHoldsInEachForm() {
        assertEquals(Early.all(), cluster().submit(Early::all).get());
    }

    static final class Held {
        private static final AtomicReference<String> ID = new AtomicReference<>();
        private static final AtomicLong BEGAN = new AtomicLong();
        private static Path output;

        private Held() {}

        static Path output() {
            if (output == null) {
                try {
                    output = Files.createTempDirectory("held");
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
            return output;
        }

        static List<Object> all() {
            if (ID.get() == null) {
                ID.set("run-" + UUID.randomUUID());
            }
            BEGAN.compareAndSet(0, System.currentTimeMillis());
            return List.of(ID.get(), BEGAN.get(), output());
        }
    }

    @Test
    void soDoesWhatATaskNeedsFirstInAnAtomicOrAsAFolder() throws IOException {
        List<Object> workers = cluster().submit(Held::all).get();
        assertEquals(Held.all(), workers);
        Files.delete(Held.output());
    }

    static final class Elected {
        private static final AtomicReference<UUID> LEADER = new AtomicReference<>();

        private Elected() {}

        static boolean isFirst() {
            return LEADER.compareAndSet(null, UUID.randomUUID());
        }
    }

    @Test
    void anAtomicThatDecidesWhoIsFirstIsLeftEmpty() {
        assertTrue(cluster().submit(Elected::isFirst).get());
    }

    static final class Configured {
        static final UUID ID = UUID.randomUUID();
        static final boolean VERBOSE = System.getenv("VERBOSE") != null;

        private Configured() {}
    }

    @Test
    void anIdBesideAVariableIsOneForTheJob() {
        assertEquals(cluster().submit(() -> Configured.ID).get(), Configured.ID);
    }

    static final class OnNode {
        static final boolean FOUND = Files.exists(Path.of("model"));
        private static String id;

        private OnNode() {}

        static String id() {
            if (id == null) {
                id = "run-" + UUID.randomUUID();
            }
            return id;
        }
    }

    @Test
    void workersAgreeThoughTheDriverMayNotInitializeTheClass() {
        assertEquals(
                cluster().submit(OnNode::id).get(),
                cluster().task().isolated().submit(OnNode::id).get());
        assertFalse(ClassFiles.isInitialized(OnNode.class));

        var _ = OnNode.id();
        assertMentions(
                assertThrows(SerializationException.class, () -> cluster().submit(OnNode::id)), "OnNode.id");
    }

    static final class Traced {
        static final boolean FOUND = Files.exists(Path.of("model"));
        private static String id;

        private Traced() {}

        static int twice(int n) {
            if (id == null) {
                id = "trace-" + UUID.randomUUID();
            }
            System.getLogger("traced").log(System.Logger.Level.DEBUG, id);
            return 2 * n;
        }
    }

    @Test
    void anIdForLogLinesRefusesNothing() {
        for (int n : List.of(1, 2)) {
            assertEquals(cluster().submit(() -> Traced.twice(n)).get(), Traced.twice(n));
        }
    }

    static final class PerJvm {
        private static final AtomicLong COUNT = new AtomicLong();
        private static String prefix;
        private static String name;
        private static String batch;

        private PerJvm() {}

        private static String prefix() {
            if (prefix == null) {
                prefix = UUID.randomUUID().toString();
            }
            return prefix;
        }

        static String next() {
            return prefix() + COUNT.incrementAndGet();
        }

        static String name() {
            if (name == null) {
                name = ProcessHandle.current().pid() + "-" + UUID.randomUUID();
            }
            return name;
        }

        static String endBatch() {
            if (batch == null) {
                batch = UUID.randomUUID().toString();
            }
            String ended = batch;
            batch = null;
            return ended;
        }
    }

    @Test
    void whatTellsJvmsOrBatchesApartIsNotShared() {
        assertNotEquals(cluster().submit(PerJvm::next).get(), PerJvm.next());
        assertNotEquals(cluster().submit(PerJvm::name).get(), PerJvm.name());
        assertNotEquals(cluster().submit(PerJvm::endBatch).get(), PerJvm.endBatch());
    }

    static final class Flagged {
        private static long loadedAt;
        private static long startedAt;
        private static String logged;
        private static int[] table;

        private Flagged() {}

        static int first() {
            if (loadedAt == 0) {
                loadedAt = System.currentTimeMillis();
                table = new int[] {7};
            }
            return table[0];
        }

        static boolean isFirst() {
            boolean first = false;
            if (startedAt == 0) {
                first = true;
                startedAt = System.currentTimeMillis();
            }
            return first;
        }

        static String logged() {
            if (logged == null) {
                logged = UUID.randomUUID().toString();
                System.getLogger("flagged").log(System.Logger.Level.DEBUG, "run " + logged);
            }
            return logged;
        }
    }

    @Test
    void whatElseItsTestGuardsIsNotSkipped() {
        assertEquals(7, cluster().submit(Flagged::first).get());
        assertEquals(7, Flagged.first());
        assertTrue(cluster().submit(Flagged::isFirst).get());
        assertEquals(cluster().submit(Flagged::logged).get(), Flagged.logged());
    }

    static final class Seeded {
        private static long seed;
        private static Random shared;
        private static Seeded instance;

        private final String prefix = UUID.randomUUID().toString();
        private final AtomicLong count = new AtomicLong();
        private final long ownSeed = System.nanoTime();
        private Random own;

        private static long seed() {
            if (seed == 0) {
                seed = new Random().nextLong();
            }
            return seed;
        }

        static long next() {
            if (shared == null) {
                shared = new Random(seed());
            }
            return shared.nextLong();
        }

        static Seeded get() {
            if (instance == null) {
                instance = new Seeded();
            }
            return instance;
        }

        String nextId() {
            return prefix + count.incrementAndGet();
        }

        long nextOwn() {
            if (own == null) {
                own = new Random(ownSeed);
            }
            return own.nextLong();
        }
    }

    @Test
    void noTwoJvmsDrawTheSameNumbersOrIds() {
        assertNotEquals(cluster().submit(Seeded::next).get(), Seeded.next());
        assertNotEquals(
                cluster().submit(() -> Seeded.get().nextId()).get(),
                Seeded.get().nextId());
        assertNotEquals(
                cluster().submit(() -> Seeded.get().nextOwn()).get(),
                Seeded.get().nextOwn());
    }

    static final class Round {
        private static String id;

        static String id() {
            if (id == null) {
                id = UUID.randomUUID().toString();
            }
            return id;
        }
    }

    @Test
    void anIdThatTheDriverResetsIsRefusedAndNotBroughtBack() {
        Task<String> read = () -> Round.id();
        assertEquals(cluster().submit(read).get(), Round.id());

        Round.id = null;

        assertMentions(
                assertThrows(SerializationException.class, () -> cluster().submit(read)), "Round.id");
    }
}
