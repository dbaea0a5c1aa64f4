package dev.troupe.internal.statics;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.HandleFormat;
import dev.troupe.internal.codec.ValueCodec;
import java.io.IOException;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Work is refused if its result shows a value that each JVM would draw for itself, and not if it only has one. */
@SuppressWarnings({
    "NonFinalStaticField",
    "UnnecessaryLambda",
    "TimeInStaticInitializer",
    "StaticAssignmentInConstructor"
})
class ShownDrawsTest {
    private static final HandleFormat NO_HANDLES = new HandleFormat() {
        @Override
        public void write(Handle handle, Output output) {
            throw new AssertionError(handle);
        }

        @Override
        public Handle read(Input input) {
            throw new AssertionError();
        }
    };

    private final SentStatics statics =
            new SentStatics(new ValueCodec(getClass().getClassLoader(), NO_HANDLES), true);

    private SentStatics.Sent send(Task<Object> work) {
        return statics.encode(work, SentStatics.Kind.WORK, Map.of());
    }

    private void assertRefused(String field, Task<Object> work) {
        String message = assertThrows(SerializationException.class, () -> send(work), field)
                .getMessage();
        assertTrue(message.contains(field) && message.contains("WorkerLocal"), message);
    }

    private void assertAccepted(String what, Task<Object> work) {
        assertDoesNotThrow(() -> send(work), what);
    }

    record RunId(UUID value) {}

    static final class Client {
        final String id;
        final String address;

        Client(String id, String address) {
            this.id = id;
            this.address = address;
        }

        String ask(String question) {
            System.getLogger("client").log(System.Logger.Level.DEBUG, id);
            return address + question;
        }
    }

    static final class Once<T> {
        private Supplier<T> maker;
        private T value;

        Once(Supplier<T> maker) {
            this.maker = maker;
        }

        synchronized T get() {
            if (value == null) {
                value = maker.get();
            }
            return value;
        }
    }

    static final class Slot<T> {
        private T value;

        synchronized T get(Supplier<T> maker) {
            if (value == null) {
                value = maker.get();
            }
            return value;
        }
    }

    static final class Lazily {
        private static final AtomicLong ORIGIN = new AtomicLong();
        private static final List<String> STEPS = new ArrayList<>();
        private static long start;
        private static Path file;
        private static String busy;
        private static String flagged;
        private static boolean isReady;
        private static RunId run;
        private static Client client;

        private Lazily() {}

        static long start() {
            if (start == 0) {
                start = System.nanoTime();
            }
            return start;
        }

        static long elapsed() {
            long since = start();
            return System.nanoTime() - since;
        }

        static long origin() {
            ORIGIN.compareAndSet(0, System.nanoTime());
            return ORIGIN.get();
        }

        static Path file() throws IOException {
            if (file == null) {
                file = Files.createTempFile("lazily", "");
            }
            return file;
        }

        static String busy() {
            if (busy == null) {
                busy = UUID.randomUUID().toString();
                STEPS.add("began");
            }
            return busy;
        }

        private static void prepare() {
            flagged = "run-" + UUID.randomUUID();
        }

        static String flagged() {
            if (!isReady) {
                prepare();
                isReady = true;
            }
            return flagged;
        }

        static RunId run() {
            if (run == null) {
                run = new RunId(UUID.randomUUID());
            }
            return run;
        }

        static Client client() {
            if (client == null) {
                client = new Client(UUID.randomUUID().toString(), "db");
            }
            return client;
        }

        static boolean save(String name) throws IOException {
            Files.writeString(Path.of(name), "part");
            return true;
        }
    }

    @Test
    void aValueThatTheDriverCannotMakeAheadIsRefused() {
        assertAll(
                () -> assertRefused("Lazily.start", Lazily::start),
                () -> assertRefused("Lazily.ORIGIN", Lazily::origin),
                () -> assertRefused("Lazily.file", () -> Lazily.file().toString()),
                () -> assertRefused("Lazily.busy", () -> List.of(1, Lazily.busy() + "/part")),
                () -> assertRefused("Lazily.busy", () -> Lazily.save("out/" + Lazily.busy())),
                () -> assertRefused("Lazily.flagged", Lazily::flagged),
                () -> assertRefused("Lazily.run", Lazily::run),
                () -> assertRefused("Lazily.run", () -> Lazily.run().value()),
                () -> assertRefused("Lazily.client.id", () -> Lazily.client().id));
    }

    static final class Config {
        final Once<UUID> run = new Once<>(UUID::randomUUID);
        final String name = String.valueOf(1);
    }

    static final class Held {
        static final Once<Long> START = new Once<>(System::nanoTime);
        static final Once<RunId> RUN = new Once<>(() -> new RunId(UUID.randomUUID()));
        static final Once<String> BUSY = new Once<>(() -> {
            Thread.dumpStack();
            return UUID.randomUUID().toString();
        });
        static final Once<Client> CLIENT =
                new Once<>(() -> new Client(UUID.randomUUID().toString(), "db"));
        static final Once<Random> GENERATOR = new Once<>(() -> new Random(System.nanoTime()));
        static final Once<Clock> CLOCK = new Once<>(Clock::systemUTC);
        static final Supplier<String> THROUGH = () -> "out/" + RUN.get();
        static final Config CONFIG = new Config();
        static final Once<String> NAME =
                new Once<>(() -> ProcessHandle.current().pid() + "-" + UUID.randomUUID());
        static final Slot<UUID> SLOT = new Slot<>();
        static Once<UUID> late;
        static Once<UUID> filled;

        private Held() {}
    }

    @Test
    void soIsAHoldersValueHoweverItIsReached() {
        Held.late = new Once<>((Supplier<UUID> & Serializable) UUID::randomUUID);
        assertAll(
                () -> assertRefused("Held.START", () -> Held.START.get()),
                () -> assertRefused("Held.RUN", () -> Held.RUN.get()),
                () -> assertRefused("Held.BUSY", () -> Held.BUSY.get()),
                () -> assertRefused("Held.CLIENT", () -> Held.CLIENT.get().id),
                () -> assertRefused("Held.RUN", () -> Held.THROUGH.get()),
                () -> assertRefused("Held.CONFIG.run", () -> Held.CONFIG.run.get()),
                () -> assertRefused("Held.SLOT", () -> Held.SLOT.get(UUID::randomUUID)),
                () -> assertRefused("Held.late", () -> Held.late.get()));
    }

    @Test
    void aHolderThatTheDriverHasFilledTravels() {
        Held.filled = new Once<>((Supplier<UUID> & Serializable) UUID::randomUUID);
        var _ = Held.filled.get();
        assertTrue(send(() -> Held.filled.get()).hasStatics());
    }

    static final class Model {
        static final boolean FOUND = Files.exists(Path.of("model"));
        static final UUID ID = UUID.randomUUID();

        private Model() {}
    }

    static final class Service {
        private static Service instance;

        final boolean found = Files.exists(Path.of("model"));
        final UUID id = UUID.randomUUID();

        static Service get() {
            if (instance == null) {
                instance = new Service();
            }
            return instance;
        }
    }

    @Test
    void whatNeedsANodeIsRefusedUntilTheDriverHasMadeIt() {
        assertAccepted("another field", () -> Model.FOUND && Service.get().found);
        Task<Object> ofClass = () -> Model.ID;
        Task<Object> ofSingleton = () -> Service.get().id;
        assertRefused("Model.ID", ofClass);
        assertRefused("Service.instance.id", ofSingleton);

        var _ = List.of(Model.ID, Service.get());

        assertTrue(send(ofClass).hasStatics());
        assertTrue(send(ofSingleton).hasStatics());
    }

    static final class Worker {
        static final long START = System.nanoTime();
        static final Instant BEGAN = Instant.now();
        static final long LOAD_NANOS = timeToLoad();
        static final long YESTERDAY = System.currentTimeMillis() - 86_400_000;
        static final long PID = ProcessHandle.current().pid();
        static final String NAME = PID + "-" + UUID.randomUUID();

        private Worker() {}

        private static long timeToLoad() {
            long began = System.nanoTime();
            var _ = Files.exists(Path.of("model"));
            return System.nanoTime() - began;
        }
    }

    static final class Bean {
        static final String NAME = ManagementFactory.getRuntimeMXBean().getName() + UUID.randomUUID();

        private Bean() {}
    }

    @Test
    void aJvmMayMeasureItsOwnTimeAndHaveItsOwnName() {
        assertAll(
                () -> assertAccepted("the time since its first use", Lazily::elapsed),
                () -> assertAccepted("its uptime", () -> System.nanoTime() - Worker.START),
                () -> assertAccepted("a duration", () -> Duration.between(Worker.BEGAN, Instant.now())),
                () -> assertAccepted("a timeout", () -> System.nanoTime() > Worker.START + 1000),
                () -> assertAccepted("the time to load", () -> Worker.LOAD_NANOS),
                () -> assertAccepted("its name", () -> Worker.NAME),
                () -> assertAccepted("a held name", () -> Held.NAME.get()),
                () -> assertFalse(send(() -> Bean.NAME).hasStatics()),
                () -> assertRefused("Worker.START", () -> Worker.START - 1),
                () -> assertRefused("Worker.YESTERDAY", () -> Worker.YESTERDAY));
    }

    static final class Ordinary {
        private static final Map<Integer, Long> SEEN = new ConcurrentHashMap<>();
        private static String token;
        private static long tokenAt;
        private static String request;
        private static long loadedAt;
        private static String table;

        private Ordinary() {}

        static String token() {
            if (token == null || System.nanoTime() - tokenAt > 1_000_000) {
                token = UUID.randomUUID().toString();
                tokenAt = System.nanoTime();
            }
            return token;
        }

        static String request() {
            request = UUID.randomUUID().toString();
            return request;
        }

        static String table() {
            if (loadedAt == 0) {
                loadedAt = System.nanoTime();
                table = "rows";
            }
            return table;
        }

        static long seen(int key) {
            return SEEN.computeIfAbsent(key, _ -> System.nanoTime());
        }

        static int logged() {
            System.getLogger("ordinary").log(System.Logger.Level.DEBUG, Lazily.elapsed() + " " + Held.START.get());
            return 1;
        }
    }

    @Test
    void whatShowsInNoResultOrIsMadeAnewRefusesNothing() {
        assertAll(
                () -> assertAccepted("a client", () -> Lazily.client().ask("rows")),
                () -> assertAccepted("a held client", () -> Held.CLIENT.get().ask("rows")),
                () -> assertAccepted("a generator", () -> Held.GENERATOR.get().nextInt()),
                () -> assertAccepted("a clock", () -> Held.CLOCK.get().instant()),
                () -> assertAccepted("a holder's neighbour", () -> Held.CONFIG.name),
                () -> assertAccepted("a scratch file", () -> Files.readString(Files.writeString(Lazily.file(), "x"))),
                () -> assertAccepted("a token that expires", Ordinary::token),
                () -> assertAccepted("an id for each call", Ordinary::request),
                () -> assertAccepted("a time that is a flag", Ordinary::table),
                () -> assertAccepted("a memo", () -> Ordinary.seen(1)),
                () -> assertAccepted("a log line", Ordinary::logged));
    }
}
