package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskFailedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.NumberFormat;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.SimpleTimeZone;
import java.util.TimeZone;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A task runs as it would under plain {@code java}. */
@Tag("slow")
class PlainJavaTest extends OnEmbeddedCluster {
    private final TimeZone zone = TimeZone.getDefault();
    private final Locale locale = Locale.getDefault();

    @AfterEach
    void restoreDefaults() {
        TimeZone.setDefault(zone);
        Locale.setDefault(locale);
    }

    @Test
    void tasksTheirChildrenAndActorsHaveTheDriversSystemPropertiesButNoCommandLineShowsThem() {
        Task<String> read = () -> System.getProperty("acme.key=s");
        try {
            System.setProperty("acme.key=s", "open\nsesame");
            assertEquals("open\nsesame", cluster().submit(read).get());
            assertEquals(
                    "open\nsesame",
                    cluster().submit(() -> Cluster.current().submit(read).get()).get());
            assertFalse(cluster()
                    .submit(() ->
                            Files.readString(Path.of("/proc/self/cmdline")).contains("sesame"))
                    .get());

            System.setProperty("acme.key=s", "shut");
            assertEquals("shut", cluster().submit(read).get());
            ActorHandle<String> actor = cluster().spawn(read);
            assertEquals("shut", actor.call(made -> made).get());
            actor.kill();

            System.setProperty("acme.rate", "1");
            assertEquals(
                    2,
                    cluster()
                            .task()
                            .jvmOptions("-Dacme.rate=2")
                            .submit(() -> Integer.getInteger("acme.rate"))
                            .get());
        } finally {
            System.clearProperty("acme.key=s");
            System.clearProperty("acme.rate");
        }
        assertNull(cluster().submit(read).get());
    }

    @Test
    void assertionsAreOnAsInTheDriverUnlessATaskTurnsThemOff() {
        Task<Boolean> enabled = () -> PlainJavaTest.class.desiredAssertionStatus();
        assertTrue(cluster().submit(enabled).get());
        assertFalse(cluster().task().jvmOptions("-da").submit(enabled).get());
    }

    @Test
    void theSystemLoaderAndTheCommonPoolHaveTheJobsClassesAndTheJdksTools() {
        Task<List<Boolean>> look = () -> {
            ClassLoader own = PlainJavaTest.class.getClassLoader();
            return List.of(
                    ClassLoader.getSystemClassLoader().equals(own),
                    CompletableFuture.supplyAsync(() -> Thread.currentThread().getContextClassLoader())
                            .thenApply(own::equals)
                            .get(),
                    ClassLoader.getSystemResource("dev/troupe/it/api/Signal.class") != null,
                    System.getProperty("java.class.path").contains("test-classes"),
                    ToolProvider.getSystemJavaCompiler() != null);
        };
        assertEquals(
                List.of(true, true, true, true, true), cluster().submit(look).get());
    }

    private static String defaults() {
        return ZoneId.systemDefault().normalized() + " " + Locale.getDefault().toLanguageTag() + " "
                + NumberFormat.getInstance().format(1234.5);
    }

    @Test
    void tasksTheirChildrenAndActorsTakeTheDefaultsThatTheDriverHasAsItSubmits() {
        TaskBuilder madeBefore = cluster().task().cpus(0.5);
        assertEquals(defaults(), madeBefore.submit(PlainJavaTest::defaults).get());

        TimeZone.setDefault(TimeZone.getTimeZone("Asia/Kathmandu"));
        Locale.setDefault(Locale.forLanguageTag("sr-Latn-RS-u-ca-buddhist"));
        Locale.setDefault(Locale.Category.FORMAT, Locale.FRENCH);
        assertEquals(defaults(), madeBefore.submit(PlainJavaTest::defaults).get());
        assertEquals(
                defaults(),
                cluster()
                        .submit(() -> Cluster.current()
                                .submit(PlainJavaTest::defaults)
                                .get())
                        .get());
        ActorHandle<Object> actor = cluster().spawn(Object::new);
        assertEquals(defaults(), actor.call(_ -> defaults()).get());
        actor.kill();
    }

    @Test
    void aZoneThatATaskAsksForWinsAndOneThatCannotTravelIsRefused() {
        TimeZone.setDefault(new SimpleTimeZone(3_600_000, "Office"));
        Task<String> zoneOfTask = () -> TimeZone.getDefault().getID();
        assertEquals("GMT+01:00", cluster().submit(zoneOfTask).get());
        assertEquals(
                "Asia/Tokyo",
                cluster().task().env("TZ", "Asia/Tokyo").submit(zoneOfTask).get());

        TimeZone.setDefault(new SimpleTimeZone(0, "Ship", 2, 1, 0, 0, 9, 1, 0, 0));
        assertMentions(assertThrows(IllegalStateException.class, () -> cluster().submit(zoneOfTask)), "'Ship'");
    }

    /** Tells the thread that initializes a class where to wait. Only the first to do so waits. */
    private static final ThreadLocal<List<Signal>> GATE = new ThreadLocal<>();

    private static int load() {
        try {
            List<Signal> gate = GATE.get();
            if (gate != null) {
                gate.getFirst().raise();
                gate.getLast().await();
            }
            return 42;
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static class ActorsModel {
        static final int WEIGHT = load();
    }

    private static int loadUnlessInterrupted() {
        if (Thread.interrupted()) {
            throw new IllegalStateException("interrupted");
        }
        return 42;
    }

    static class LateModel {
        static final int WEIGHT = loadUnlessInterrupted();
    }

    static class LoadedModel {
        static final int WEIGHT = loadUnlessInterrupted();
    }

    static class BrokenModel {
        static final int WEIGHT = Integer.parseInt("heavy");
    }

    private static void spinUntilInterrupted(Signal started) {
        started.raise();
        while (!Thread.currentThread().isInterrupted()) {
            Thread.onSpinWait();
        }
    }

    @Test
    void aCancelledCallFinishesItsClassesInitializerAndIsInterruptedThen() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal go = Signal.in(folder);
        ActorHandle<AtomicInteger> actor = cluster().actor().concurrency(2).spawn(AtomicInteger::new);
        Signal interrupted = Signal.in(folder);
        Ref<Void> first = actor.run(self -> {
            GATE.set(List.of(started, go));
            self.set(ActorsModel.WEIGHT);
            spinUntilInterrupted(started);
            interrupted.raise();
        });
        Eventually.holds("the call has started or failed", () -> started.count() > 0 || first.isDone());
        if (first.isDone()) {
            first.get();
        }
        first.cancel();
        // Messages reach the worker in order, so it has had the cancel once it answers this.
        assertEquals(0, actor.call(AtomicInteger::get).get());
        go.raise();
        interrupted.await();
        assertEquals(84, actor.call(self -> self.get() + ActorsModel.WEIGHT).get());
        actor.kill();
    }

    @Test
    void anInterruptThatCameEarlierDoesNotBreakAClassThatIsLoadedLater() throws InterruptedException {
        Signal started = Signal.in(folder);
        ActorHandle<Object> actor = cluster().spawn(Object::new);
        Ref<Integer> first = actor.call(_ -> {
            spinUntilInterrupted(started);
            return LateModel.WEIGHT;
        });
        started.await();
        first.cancel();
        assertEquals(42, actor.call(_ -> LateModel.WEIGHT).get());
        actor.kill();
    }

    @Test
    void aWorkerWhoseClassACancelledTaskBrokeUnnoticedIsReplaced() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal broken = Signal.in(folder);
        Ref<Void> first = cluster().run(() -> {
            assertTrue(LoadedModel.class.getName().endsWith("Model"));
            spinUntilInterrupted(started);
            try {
                System.out.println(LoadedModel.WEIGHT);
            } catch (ExceptionInInitializerError swallowed) {
                broken.raise();
            }
        });
        started.await();
        first.cancel();
        broken.await();
        assertEquals(
                42, cluster().task().retries(1).submit(() -> LoadedModel.WEIGHT).get());
    }

    @Test
    void anInitializerThatFailsByItselfStillFailsItsTask() {
        TaskFailedException failure = assertThrows(
                TaskFailedException.class,
                () -> cluster().submit(() -> BrokenModel.WEIGHT).get());
        assertInstanceOf(ExceptionInInitializerError.class, failure.getCause());
    }
}
