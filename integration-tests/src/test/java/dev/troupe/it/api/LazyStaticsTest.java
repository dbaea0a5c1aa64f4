package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.common.base.Suppliers;
import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.WorkerLocal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An id, a time or a folder that a static holder makes on first use never differs silently between a driver and its tasks. */
@Tag("slow")
@SuppressWarnings({"UnnecessaryLambda", "UnnecessaryAnonymousClass", "UnnecessaryMethodReference"})
class LazyStaticsTest extends OnEmbeddedCluster {
    static final class Once<T> implements Supplier<T> {
        private final Supplier<T> maker;
        private T value;

        Once(Supplier<T> maker) {
            this.maker = maker;
        }

        static <T> Once<T> of(Supplier<T> maker) {
            return new Once<>(maker);
        }

        @Override
        public synchronized T get() {
            if (value == null) {
                value = maker.get();
            }
            return value;
        }
    }

    abstract static class OnDemand<T> {
        private boolean made;
        private T value;

        abstract T create();

        synchronized T value() {
            if (!made) {
                value = create();
                made = true;
            }
            return value;
        }
    }

    static final class ShortLived<T> {
        private final Supplier<T> maker;
        private T value;
        private long madeAt;

        ShortLived(Supplier<T> maker) {
            this.maker = maker;
        }

        synchronized T get() {
            if (value == null || System.currentTimeMillis() - madeAt > 1000) {
                value = maker.get();
                madeAt = System.currentTimeMillis();
            }
            return value;
        }
    }

    static final class Kept {
        static final com.google.common.base.Supplier<String> RUN =
                Suppliers.memoize(() -> UUID.randomUUID().toString());
        static final com.google.common.base.Supplier<String> OUTPUT = Suppliers.memoize(() -> "out/" + RUN.get());
        static final Supplier<Instant> BEGAN = Suppliers.memoize(Instant::now)::get;
        static final com.google.common.base.Supplier<Path> FOLDER = Suppliers.memoize(Kept::folder);
        static final FutureTask<UUID> FUTURE = new FutureTask<>(UUID::randomUUID);
        static final Once<UUID> OWN = new Once<>(UUID::randomUUID);
        static final Supplier<Long> MILLIS = Once.of(System::currentTimeMillis);
        static final Supplier<UUID> CLOSED = memoize(UUID::randomUUID);
        static final OnDemand<UUID> SUBCLASS = new OnDemand<>() {
            @Override
            UUID create() {
                return UUID.randomUUID();
            }
        };

        private Kept() {}

        private static Path folder() {
            try {
                return Files.createTempDirectory("kept");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private static <T> Supplier<T> memoize(Supplier<T> maker) {
            AtomicReference<T> kept = new AtomicReference<>();
            return () -> kept.updateAndGet(value -> value == null ? maker.get() : value);
        }

        static UUID future() throws Exception {
            FUTURE.run();
            return FUTURE.get();
        }
    }

    private void assertRefused(String field, Task<Object> work) {
        SerializationException refusal =
                assertThrows(SerializationException.class, () -> cluster().submit(work), field);
        assertMentions(refusal, "Kept." + field);
        assertMentions(refusal, "WorkerLocal");
    }

    @Test
    void aHolderThatEachJvmWouldFillIsRefused() {
        assertAll(
                () -> assertRefused("RUN", () -> Kept.RUN.get()),
                () -> assertRefused("OUTPUT", () -> Kept.OUTPUT.get()),
                () -> assertRefused("BEGAN", () -> Kept.BEGAN.get()),
                () -> assertRefused("FOLDER", () -> Kept.FOLDER.get()),
                () -> assertRefused("FUTURE", Kept::future),
                () -> assertRefused("OWN", () -> Kept.OWN.get()),
                () -> assertRefused("MILLIS", () -> Kept.MILLIS.get()),
                () -> assertRefused("CLOSED", () -> Kept.CLOSED.get()),
                () -> assertRefused("SUBCLASS", () -> Kept.SUBCLASS.value()));
    }

    static final class Asked {
        static final Once<UUID> OWN = new Once<>(UUID::randomUUID);
        static final com.google.common.base.Supplier<UUID> RUN = Suppliers.memoize(UUID::randomUUID);

        private Asked() {}
    }

    @Test
    void aCopyOfItsValueArrives() {
        UUID run = Asked.RUN.get();
        assertEquals(run, cluster().submit(() -> run).get());
    }

    private void assertArrivesOrIsRefused(String field, Task<UUID> work) throws Exception {
        UUID drivers = work.call();
        try {
            assertEquals(drivers, cluster().submit(work).get());
        } catch (SerializationException e) {
            assertMentions(e, "Asked." + field);
        }
    }

    @Test
    void workNeverHasAnotherValueThanTheDriverHasMade() throws Exception {
        assertArrivesOrIsRefused("OWN", () -> Asked.OWN.get());
        assertArrivesOrIsRefused("RUN", () -> Asked.RUN.get());
    }

    static final class Unshared {
        static final Supplier<UUID> IDS = UUID::randomUUID;
        static final Supplier<Instant> NOW = () -> Instant.now();
        static final ThreadLocal<Random> OF_THREAD = ThreadLocal.withInitial(Random::new);
        static final WorkerLocal<UUID> OF_JVM = WorkerLocal.of(UUID::randomUUID);
        static final com.google.common.base.Supplier<Random> GENERATOR = Suppliers.memoize(Random::new);
        static final com.google.common.base.Supplier<Clock> CLOCK = Suppliers.memoize(Clock::systemUTC);
        static final com.google.common.base.Supplier<String> FIXED = Suppliers.memoize(() -> "fixed");
        static final com.google.common.base.Supplier<UUID> TOKEN =
                Suppliers.memoizeWithExpiration(UUID::randomUUID, 1, TimeUnit.SECONDS);
        static final ShortLived<UUID> OWN_TOKEN = new ShortLived<>(UUID::randomUUID);
        static final com.google.common.base.Supplier<UUID> TRACE = Suppliers.memoize(UUID::randomUUID);
        static final Once<UUID> OWN_TRACE = new Once<>(UUID::randomUUID);
        static final com.google.common.base.Supplier<UUID> PREFIX = Suppliers.memoize(UUID::randomUUID);
        static final AtomicLong COUNT = new AtomicLong();

        private Unshared() {}

        static int useAll() {
            System.getLogger("unshared").log(System.Logger.Level.DEBUG, TRACE.get() + " " + OWN_TRACE.get());
            return List.of(
                            IDS.get(),
                            NOW.get(),
                            OF_THREAD.get(),
                            OF_JVM.get(),
                            GENERATOR.get(),
                            CLOCK.get(),
                            FIXED.get(),
                            TOKEN.get(),
                            OWN_TOKEN.get())
                    .size();
        }

        static String next() {
            return PREFIX.get() + "-" + COUNT.incrementAndGet();
        }
    }

    @Test
    void whatIsMadeAnewOrIsEachJvmsOwnRefusesNothing() {
        assertEquals(9, cluster().submit(Unshared::useAll).get());
        assertNotEquals(cluster().submit(Unshared::next).get(), Unshared.next());
    }
}
