package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.internal.code.ClassFiles;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Work reads what its driver has put in static fields, and each JVM keeps what it has made for itself. */
@Tag("slow")
@SuppressWarnings({"StaticAssignmentInConstructor", "NonFinalStaticField"})
class StaticFieldsTest extends OnEmbeddedCluster {
    private static int factor;
    private static String unit = "m";
    private static long started = System.nanoTime();

    @Test
    void variablesReachTasksMapsAndChildrenOnOtherJvms() {
        factor = 10;
        unit = null;
        started = 7;
        assertEquals(
                "30 null 7",
                cluster().submit(() -> scaled(3) + " " + unit + " " + started).get());
        assertEquals(
                List.of(10, 20),
                cluster().map(List.of(1, 2), StaticFieldsTest::scaled).toList());
        assertEquals(
                40,
                cluster()
                        .submit(() -> Cluster.current()
                                .task()
                                .isolated()
                                .submit(() -> scaled(4))
                                .get())
                        .get());
    }

    private static int scaled(int value) {
        return value * factor;
    }

    private static final Map<String, Integer> RATES = new HashMap<>();
    private static final Map<String, Integer> VIEW = Collections.unmodifiableMap(RATES);
    private static final List<String> NAMES = new ArrayList<>(List.of("a"));
    private static final int[][] GRID = new int[2][2];
    private static final AtomicInteger LIMIT = new AtomicInteger(1);

    private static Map<String, Integer> rates() {
        return RATES;
    }

    @Test
    void theContentOfFinalFieldsArrives() {
        rates().put("eur", 2);
        NAMES.add("b");
        GRID[1][0] = 5;
        LIMIT.set(9);
        assertEquals(
                "{eur=2} [a, b] 5 9",
                cluster()
                        .submit(() -> VIEW + " " + NAMES + " " + GRID[1][0] + " " + LIMIT.get())
                        .get());
    }

    static final class Settings {
        private static Settings instance;

        private final Thread owner = Thread.currentThread();
        private final Map<String, String> values = new HashMap<>();
        private double rate = 1;

        private Settings() {}

        static synchronized Settings get() {
            if (instance == null) {
                instance = new Settings();
            }
            return instance;
        }

        void set(String key, String value) {
            values.put(key, value);
        }

        String show() {
            return rate + " " + values + " " + (owner != null);
        }
    }

    @Test
    void aSingletonGetsTheFieldsThatWereSetAndKeepsTheRest() {
        Settings.get().rate = 0.5;
        Settings.get().set("mode", "fast");
        assertEquals(
                "0.5 {mode=fast} true",
                cluster().submit(() -> Settings.get().show()).get());
    }

    private static int forArguments;
    private static int forActors;
    private static int forCaptures;

    static final class Reader implements IntSupplier {
        @Override
        public int getAsInt() {
            return forArguments;
        }
    }

    interface Source {
        int next();
    }

    static final class Counter implements Source {
        @Override
        public int next() {
            return forActors;
        }
    }

    @Test
    void codeThatArrivesAsAnArgumentAnActorOrACaptureIsFollowed() {
        forArguments = 1;
        forActors = 2;
        forCaptures = 3;
        Ref<IntSupplier> reader = cluster().put(new Reader());
        assertEquals(1, cluster().submit(IntSupplier::getAsInt, reader).get());

        ActorHandle<Source> actor = cluster().spawn(Counter::new);
        assertEquals(2, actor.call(Source::next).get());
        actor.kill();

        Task1<Integer, Integer> inner = value -> value * forCaptures;
        assertEquals(6, cluster().submit(() -> inner.call(2)).get());
    }

    private static final Map<String, Integer> SIZED = new HashMap<>(Map.of("a", 1));
    private static final double[] WEIGHTS = {1, 2};
    private static final List<String> LOG = Collections.synchronizedList(new ArrayList<>(16));
    private static final List<Cell> CELLS = List.of(new Cell());
    private static final List<IntSupplier> SUPPLIERS = new ArrayList<>();
    private static int forSuppliers;

    static final class Cell {
        int value = 1;
    }

    static final class Late implements IntSupplier {
        @Override
        public int getAsInt() {
            return forSuppliers;
        }
    }

    private static void scale(long by, double[] weights) {
        weights[0] *= (double) by;
    }

    @Test
    void changesThroughVariablesHelpersAndElementsAreSeen() {
        Map<String, Integer> alias = SIZED;
        alias.put("a", 2);
        scale(3, WEIGHTS);
        List.of("x").forEach(LOG::add);
        for (Cell cell : CELLS) {
            cell.value = 4;
        }
        SUPPLIERS.add(new Late());
        forSuppliers = 5;
        assertEquals(
                "{a=2} 3.0 [x] 4 5",
                cluster()
                        .submit(() -> SIZED + " " + WEIGHTS[0] + " " + LOG + " " + CELLS.getFirst().value + " "
                                + SUPPLIERS.getFirst().getAsInt())
                        .get());
    }

    private static final AtomicInteger IDS = new AtomicInteger();
    private static PrintStream out = System.out;

    @Test
    void aCounterOrALogThatBothSidesUseIsNotRefused() {
        out = System.err;
        for (int round = 1; round <= 2; round++) {
            IDS.addAndGet(10);
            assertEquals(
                    11 * round,
                    cluster()
                            .submit(() -> out == null ? 0 : IDS.incrementAndGet())
                            .get());
        }
    }

    private static Long ownPid;
    private static int calls;
    private static final Map<Integer, Long> MEMO = new ConcurrentHashMap<>();
    private static final long[] TABLE = new long[1];

    static {
        fillTable();
    }

    private static void fillTable() {
        TABLE[0] = ProcessHandle.current().pid();
    }

    private static List<Long> local() {
        if (ownPid == null) {
            ownPid = ProcessHandle.current().pid();
        }
        calls++;
        return List.of(
                ownPid, MEMO.computeIfAbsent(1, _ -> ProcessHandle.current().pid()), TABLE[0]);
    }

    @Test
    void whatEachJvmMakesForItselfStaysItsOwn() {
        for (int round = 0; round < 2; round++) {
            long driver = local().getFirst();
            List<Long> workers = cluster().submit(StaticFieldsTest::local).get();
            assertNotEquals(driver, workers.getFirst());
            assertEquals(Collections.nCopies(3, workers.getFirst()), workers);
        }
        assertEquals(2, calls);
    }

    static final class Heavy {
        static String model = "loaded in " + ProcessHandle.current().pid();

        private Heavy() {}
    }

    @Test
    void aClassThatOnlyTasksUseIsNotInitializedInTheDriver() {
        assertMentions(new AssertionError(cluster().submit(() -> Heavy.model).get()), "loaded in");
        assertFalse(ClassFiles.isInitialized(Heavy.class));
    }

    private static String warm;

    @Test
    void whatOneTaskHasSetIsNotOverwrittenForTheNextNorCached() {
        cluster().run(() -> warm = "set by a task").get();
        Ref<String> read = cluster().task().cached("1").submit(() -> warm);
        assertEquals("set by a task", read.get());
        cluster().run(() -> warm = "set again").get();
        assertEquals(
                "set again", cluster().task().cached("1").submit(() -> warm).get());
    }

    private static final Map<String, Integer> FILLED = new ConcurrentHashMap<>();

    @Test
    void aTaskThatReadsWhatOtherTasksFillIsNotCached() {
        Task<Integer> read = () -> FILLED.get("k");
        for (int value : List.of(1, 2)) {
            cluster().run(() -> FILLED.put("k", value)).get();
            assertEquals(value, cluster().task().cached("1").submit(read).get());
        }
    }

    private static int round;
    private static Thread helper;
    private static final Random RANDOM = new Random();

    @Test
    void whatCannotBeRightIsRefusedByName() {
        Task<Integer> read = () -> round;
        assertEquals(0, cluster().submit(read).get());
        round = 1;
        assertEquals(1, cluster().submit(read).get());
        round = 0;
        assertMentions(refusalOf(read), "StaticFieldsTest.round", "another value");

        helper = Thread.currentThread();
        assertMentions(refusalOf(() -> helper == null), "StaticFieldsTest.helper", "cannot travel");

        RANDOM.setSeed(1);
        assertMentions(refusalOf(() -> RANDOM.nextInt()), "StaticFieldsTest.RANDOM", "the same numbers");
    }

    private SerializationException refusalOf(Task<?> task) {
        return assertThrows(SerializationException.class, () -> cluster().submit(task));
    }

    private static int level = 1;

    static final class Gauge {
        String read() {
            return level + " " + System.getProperty("acme.unit");
        }
    }

    @Test
    void anUpgradeBringsStaticFieldsAndPropertiesToItsOwnActorAlone() {
        ActorHandle<Gauge> upgraded = cluster().actor().detached().spawn(Gauge::new);
        ActorHandle<Gauge> neighbour = cluster().actor().detached().spawn(Gauge::new);
        try {
            assertEquals("1 null", upgraded.call(Gauge::read).get());
            level = 5;
            assertMentions(
                    assertThrows(SerializationException.class, upgraded.call(Gauge::read)::get),
                    "StaticFieldsTest.level");

            System.setProperty("acme.unit", "m");
            upgraded.upgrade(Gauge::new).get();
            assertEquals("5 m", upgraded.call(Gauge::read).get());
            assertMentions(
                    assertThrows(SerializationException.class, neighbour.call(Gauge::read)::get),
                    "system property acme.unit");
            System.clearProperty("acme.unit");
            assertEquals("1 null", neighbour.call(Gauge::read).get());
        } finally {
            System.clearProperty("acme.unit");
            upgraded.kill();
            neighbour.kill();
        }
    }

    @Test
    void anActorsCallsHaveThePropertiesThatItsDriverSetsLater() {
        ActorHandle<String> actor = cluster().spawn(() -> "acme.late");
        ActorHandle<String> fixed =
                cluster().actor().jvmOptions("-Dacme.late=fixed").spawn(() -> "acme.late");
        try {
            assertNull(actor.call(key -> System.getProperty(key)).get());
            System.setProperty("acme.late", "1");
            assertEquals("1", actor.call(key -> System.getProperty(key)).get());
            assertEquals("fixed", fixed.call(key -> System.getProperty(key)).get());

            System.setProperty("acme.late", "2");
            assertEquals(
                    "2",
                    cluster()
                            .submit(() ->
                                    actor.call(key -> System.getProperty(key)).get())
                            .get());
            actor.run(key -> System.setProperty(key, "its own")).get();
            assertEquals("its own", actor.call(key -> System.getProperty(key)).get());

            System.clearProperty("acme.late");
            assertNull(actor.call(key -> System.getProperty(key)).get());
        } finally {
            System.clearProperty("acme.late");
            actor.kill();
            fixed.kill();
        }
    }

    @Test
    void aCachedTaskMissesOnlyForThePropertiesThatItReads() {
        String version = UUID.randomUUID().toString();
        Task<String> read = () -> System.getProperty("acme.read") + " " + UUID.randomUUID();
        try {
            System.setProperty("acme.read", "a");
            String first = cluster().task().cached(version).submit(read).get();
            System.setProperty("acme.other", "x");
            assertEquals(first, cluster().task().cached(version).submit(read).get());
            System.setProperty("acme.read", "b");
            assertEquals(
                    'b', cluster().task().cached(version).submit(read).get().charAt(0));
        } finally {
            System.clearProperty("acme.read");
            System.clearProperty("acme.other");
        }
    }

    private static String greeting;
    private static int callersOwn;

    static final class Greeter {
        String greet() {
            return greeting;
        }
    }

    @Test
    void aDetachedActorHasThoseThatItsMethodsReadAndRefusesACallersOwn() {
        greeting = "hello";
        callersOwn = 3;
        ActorHandle<Greeter> actor = cluster().actor().detached().spawn(Greeter::new);
        try {
            assertEquals("hello", actor.call(Greeter::greet).get());
            Ref<Integer> read = actor.call(_ -> callersOwn);
            assertMentions(assertThrows(SerializationException.class, read::get), "StaticFieldsTest.callersOwn");
        } finally {
            actor.kill();
        }
    }
}
