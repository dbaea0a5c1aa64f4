package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.internal.code.ClassFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Work has the driver's value of a static field that code common to both has filled, unless any JVM would come to the same. */
@Tag("slow")
@SuppressWarnings({"NonFinalStaticField", "TimeInStaticInitializer"})
class FilledStaticsTest extends OnEmbeddedCluster {
    private static final Map<String, Integer> RATES = new TreeMap<>();
    private static final List<String> STEPS = new ArrayList<>();

    private static synchronized int rate(String name, int otherwise) {
        return RATES.computeIfAbsent(name, _ -> otherwise);
    }

    private static synchronized String step(String name) {
        STEPS.add(name);
        return String.join(" ", STEPS);
    }

    @Test
    void aRegistryHasWhatTheDriverGaveItBeforeAndBetweenTasks() {
        assertEquals(1, cluster().submit(() -> rate("own", 1)).get());
        rate("eur", 2);
        assertEquals(2, cluster().submit(() -> rate("eur", -1)).get());
        rate("usd", 3);
        assertEquals(
                List.of(1, 2, 3),
                cluster()
                        .submit(() -> List.of(rate("own", -1), rate("eur", -1), rate("usd", -1)))
                        .get());

        step("a");
        assertEquals("a b", cluster().submit(() -> step("b")).get());
        step("c");
        assertEquals("a b c d", cluster().submit(() -> step("d")).get());
    }

    record Unit(String name, int size) {}

    private static final Map<String, Unit> UNITS = new HashMap<>();

    private static Unit declare(Unit unit) {
        return UNITS.computeIfAbsent(unit.name(), _ -> unit);
    }

    static final class Limits {
        private static Limits instance;

        final int most;

        private Limits(int most) {
            this.most = most;
        }

        static synchronized Limits of(int most) {
            if (instance == null) {
                instance = new Limits(most);
            }
            return instance;
        }
    }

    static final class Service {
        private static Service instance;

        final UUID id = UUID.randomUUID();
        final long process = pid();

        private Service() {}

        static synchronized Service get() {
            if (instance == null) {
                instance = new Service();
            }
            return instance;
        }
    }

    @Test
    void whatTheFirstCallerHasDecidedHolds() {
        assertEquals(
                declare(new Unit("k", 1000)),
                cluster().submit(() -> declare(new Unit("k", 1024))).get());
        assertEquals(
                Limits.of(5).most, cluster().submit(() -> Limits.of(1).most).get());
        assertEquals(Service.get().id, cluster().submit(() -> Service.get().id).get());
        assertNotEquals(pid(), cluster().submit(() -> Service.get().process).get());
    }

    private static final Map<String, Integer> IDS = new HashMap<>();
    private static final Map<String, Integer> LENGTHS = new TreeMap<>();

    private static int idOf(String word) {
        return IDS.computeIfAbsent(word, _ -> IDS.size());
    }

    private static int lengthOf(String word) {
        return LENGTHS.computeIfAbsent(word, String::length);
    }

    @Test
    void idsThatGoByOrderAndAMemoThatIsListedArrive() {
        assertEquals(List.of(0, 1, 1), List.of(idOf("a"), idOf("b"), lengthOf("x")));
        assertEquals(
                "1 2 {x=1, yy=2}",
                cluster()
                        .submit(() -> idOf("b") + " " + lengthOf("yy") + " " + LENGTHS)
                        .get());
    }

    private static final Map<String, Object> HANDLERS = new HashMap<>();
    private static final Map<String, Thread> CLIENTS = new ConcurrentHashMap<>();
    private static final Map<Object, Object> CACHE = new ConcurrentHashMap<>();

    private static boolean register(String name, Object handler) {
        return HANDLERS.putIfAbsent(name, handler) == null;
    }

    private static Thread client(String address, String user) {
        return CLIENTS.computeIfAbsent(address, _ -> new Thread(user));
    }

    private static Object cached(Object key, Supplier<Object> maker) {
        return CACHE.computeIfAbsent(key, _ -> maker.get());
    }

    private static Object place(int key) {
        return cached(key, () -> key + " in " + pid());
    }

    @Test
    void aRegistryThatCannotTravelIsRefusedButClientsAndMemosStayEachJvms() {
        register("main", Thread.currentThread());
        assertMentions(
                assertThrows(
                        SerializationException.class,
                        () -> cluster().submit(() -> register("other", 1) && HANDLERS.containsKey("main"))),
                "FilledStaticsTest.HANDLERS",
                "cannot travel");

        assertEquals("me", client("db", "me").getName());
        assertEquals("me", cluster().submit(() -> client("db", "me").getName()).get());
        assertNotEquals(place(1), cluster().submit(() -> place(1)).get());
    }

    private static final List<String> SEEN = new ArrayList<>(List.of("first"));
    private static final int[] COUNT = {1};

    @Test
    void whatOnlyTasksAddIsNotUndone() {
        String word = folder.toString();
        cluster()
                .run(() -> {
                    SEEN.add(word);
                    COUNT[0]++;
                })
                .get();
        assertEquals(
                List.of("first", word) + " 2",
                cluster().submit(() -> SEEN + " " + COUNT[0]).get());
    }

    private static final Map<Integer, Integer> SQUARES = new HashMap<>();

    private static boolean isKnown(int n) {
        return SQUARES.containsKey(n);
    }

    private static int square(int n) {
        if (!isKnown(n)) {
            SQUARES.put(n, n * n);
        }
        return SQUARES.get(n);
    }

    @Test
    void aDetachedActorNeedNotHaveItsCallersMemo() {
        ActorHandle<Object> actor = cluster().actor().detached().spawn(Object::new);
        try {
            assertEquals(square(2) + 5, actor.call(_ -> square(3)).get());
        } finally {
            actor.kill();
        }
    }

    record Stamp(String name, Instant at) {}

    static final class Watch {
        final long began = System.nanoTime();
        final long process = pid();
    }

    static final class Run {
        static final long STARTED = System.nanoTime();
        static final UUID ID = UUID.randomUUID();
        static final String OUTPUT = "out/" + ID;
        static final String SIDE = Math.random() < 0.5 ? "heads" : "tails";
        static final Stamp STAMP = new Stamp("run", Instant.now());
        static final Watch WATCH = new Watch();
        static final byte[] SALT = new byte[8];
        static final double[] WEIGHTS = new double[2];
        static final Path FOLDER = temporary();
        static double share = Math.random();
        private static String token;

        static {
            new SecureRandom().nextBytes(SALT);
            for (int i = 0; i < WEIGHTS.length; i++) {
                WEIGHTS[i] = Math.random();
            }
        }

        private Run() {}

        private static Path temporary() {
            try {
                Path made = Files.createTempDirectory("run");
                made.toFile().deleteOnExit();
                return made;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        static synchronized String token() {
            if (token == null) {
                token = UUID.randomUUID().toString();
            }
            return token;
        }

        static List<Object> all() {
            return List.of(
                    STARTED,
                    ID,
                    OUTPUT,
                    SIDE,
                    STAMP,
                    WATCH.began,
                    Arrays.toString(SALT),
                    Arrays.toString(WEIGHTS),
                    FOLDER,
                    share,
                    token());
        }
    }

    @Test
    void whatIsMadeFromTheTimeOrByChanceIsTheDrivers() {
        List<Object> drivers = Run.all();
        assertEquals(drivers, cluster().submit(Run::all).get());
        assertEquals(
                drivers,
                cluster()
                        .submit(() -> Cluster.current()
                                .task()
                                .isolated()
                                .submit(Run::all)
                                .get())
                        .get());
        assertNotEquals(pid(), cluster().submit(() -> Run.WATCH.process).get());
    }

    static final class Unused {
        static final UUID ID = UUID.randomUUID();

        private Unused() {}
    }

    static final class Model {
        static final boolean FOUND = Files.exists(Path.of("model"));
        static final long LOADED = System.nanoTime();

        private Model() {}
    }

    @Test
    void aValueThatATaskReadsFirstIsTheDriversTooUnlessItsClassNeedsANode() {
        assertEquals(cluster().submit(() -> Unused.ID).get(), Unused.ID);

        Task<Long> loaded = () -> Model.LOADED;
        assertMentions(
                assertThrows(SerializationException.class, () -> cluster().submit(loaded)), "Model.LOADED");
        assertFalse(ClassFiles.isInitialized(Model.class));
        assertEquals(Model.LOADED, cluster().submit(loaded).get());
    }

    static final class Timed {
        static final long START = System.currentTimeMillis();
        static final boolean VERBOSE = System.getenv("VERBOSE") != null;

        private Timed() {}

        static int twice(int n) {
            System.getLogger("timed").log(System.Logger.Level.DEBUG, (System.currentTimeMillis() - START) + " ms");
            return 2 * n;
        }
    }

    @Test
    void aStartTimeForLogLinesRefusesNothing() {
        assertEquals(2, cluster().submit(() -> Timed.twice(1)).get());
        assertEquals(Timed.twice(2), cluster().submit(() -> Timed.twice(2)).get());
    }

    static final class Ids {
        private static final String PREFIX = UUID.randomUUID().toString();
        private static final AtomicLong COUNT = new AtomicLong();

        private Ids() {}

        static String next() {
            return PREFIX + "-" + COUNT.incrementAndGet();
        }
    }

    @Test
    void idsOfARandomPrefixAndACountStayUnique() {
        assertNotEquals(cluster().submit(Ids::next).get(), Ids.next());
    }

    private static final List<Integer> PATH = new ArrayList<>();

    private static synchronized String descend(int from) {
        PATH.clear();
        visit(from);
        return PATH.toString();
    }

    private static void visit(int n) {
        PATH.add(n);
        if (n > 1) {
            visit(n / 2);
        }
    }

    @Test
    void aListThatIsClearedBeforeEachUseIsEachJvmsOwn() {
        for (int n : List.of(4, 9, 6)) {
            var _ = descend(n);
            assertEquals(cluster().submit(() -> descend(n + 20)).get(), descend(n + 20));
        }
    }

    record Entry(String text, long at, long process) {}

    private static final Map<Integer, Entry> EXPIRING = new ConcurrentHashMap<>();

    private static Entry lookUp(int key) {
        return EXPIRING.computeIfAbsent(key, k -> new Entry(k + "x".repeat(100_000), System.nanoTime(), pid()));
    }

    @Test
    void aMemoWithTimesTravelsOnlyWhileItIsSmall() {
        assertEquals(lookUp(0).at(), cluster().submit(() -> lookUp(0).at()).get());
        for (int i = 1; i < 30; i++) {
            var _ = lookUp(i);
        }
        assertNotEquals(pid(), cluster().submit(() -> lookUp(29).process()).get());
    }

    private static final Random RANDOM = new Random();
    private static long seed = System.nanoTime();

    private static List<Long> draw() {
        seed = seed * 31 + 7;
        return List.of(RANDOM.nextLong(), seed);
    }

    @Test
    void generatorsStayEachJvmsOwn() {
        List<Long> workers = cluster().submit(FilledStaticsTest::draw).get();
        List<Long> drivers = draw();
        assertNotEquals(drivers.getFirst(), workers.getFirst());
        assertNotEquals(drivers.getLast(), workers.getLast());
    }
}
