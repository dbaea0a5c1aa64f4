package dev.troupe.internal.worker;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.worker.core.RunAllowance;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SuspenderTest {
    private static final CountDownLatch INITIALIZING = new CountDownLatch(1);

    private final AtomicLong rounds = new AtomicLong();
    private volatile boolean over;
    private Thread runaway;
    private long allowedMs = RunAllowance.USUAL_MS;
    private final CompletableFuture<String> jvmEnded = new CompletableFuture<>();

    static final class Slow {
        static final long ROUNDS;

        static {
            INITIALIZING.countDown();
            long count = 0;
            // Long enough for many tries to suspend it.
            for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() < end; ) {
                count++;
            }
            ROUNDS = count;
        }
    }

    private void runAway(Runnable round) {
        runaway = Thread.ofPlatform().daemon().start(() -> {
            while (!over) {
                round.run();
            }
        });
        new Suspender(
                        runaway,
                        Duration.ZERO,
                        () -> !over,
                        new ReleasingCode(SuspenderTest::classFile),
                        new RunAllowance(allowedMs),
                        jvmEnded::complete)
                .start();
    }

    private static Optional<byte[]> classFile(String name) {
        if (!name.startsWith(SuspenderTest.class.getName())) {
            return Optional.empty();
        }
        try (InputStream file = SuspenderTest.class.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
            return file == null ? Optional.empty() : Optional.of(file.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Has the runaway take a lock for good, and another thread wait for it. */
    private void assertJvmEnds(Thread.Builder neighbour, Consumer<Runnable> its, Consumer<Runnable> ours)
            throws Exception {
        allowedMs = 200;
        CountDownLatch taken = new CountDownLatch(1);
        runAway(() -> its.accept(() -> {
            taken.countDown();
            while (!over) {
                work();
            }
        }));
        taken.await();
        neighbour.start(() -> ours.accept(() -> {}));
        assertEquals("another thread waited for a lock that it did not release", jvmEnded.get());
    }

    private synchronized void inMonitor(Runnable body) {
        body.run();
    }

    private void work() {
        for (int i = 0; i < 10_000; i++) {
            rounds.incrementAndGet();
        }
    }

    private void awaitSuspension() throws InterruptedException {
        for (long before = -1; before != rounds.get() || !isSuspended(); Thread.sleep(50)) {
            before = rounds.get();
        }
    }

    private boolean isSuspended() {
        return ManagementFactory.getThreadMXBean()
                .getThreadInfo(runaway.threadId())
                .isSuspended();
    }

    private void share(Consumer<Runnable> its, Consumer<Runnable> ours) throws InterruptedException {
        runAway(() -> its.accept(this::work));
        for (int i = 0; i < 5; i++) {
            awaitSuspension();
            ours.accept(() -> assertTrue(rounds.get() % 10_000 == 0, "it was stopped half way"));
        }
        awaitSuspension();
    }

    private static Consumer<Runnable> holding(Runnable take, Runnable release) {
        return body -> {
            take.run();
            try {
                body.run();
            } finally {
                release.run();
            }
        };
    }

    private static Consumer<Runnable> holding(Lock lock) {
        return holding(lock::lock, lock::unlock);
    }

    @AfterEach
    void release() throws InterruptedException {
        over = true;
        runaway.join();
    }

    @Test
    void aThreadThatOwnsAMonitorRunsOnlyUntilItsNeighbourHasIt() throws InterruptedException {
        Consumer<Runnable> locked = body -> {
            synchronized (this) {
                body.run();
            }
        };
        share(locked, locked);
    }

    @Test
    void aThreadThatOwnsOrAwaitsALockKeepsNobodyFromIt() throws InterruptedException {
        Consumer<Runnable> locked = holding(new ReentrantLock(true));
        share(locked, locked);
    }

    @Test
    void aReaderKeepsNoWriterOut() throws InterruptedException {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        share(holding(lock.readLock()), holding(lock.writeLock()));
    }

    @Test
    void aPermitComesBack() throws InterruptedException {
        Semaphore one = new Semaphore(1, true);
        Consumer<Runnable> locked = holding(one::acquireUninterruptibly, one::release);
        share(locked, locked);
    }

    @Test
    void aClassThatItInitializesIsFinishedFirst() throws InterruptedException {
        runAway(() -> rounds.addAndGet(Slow.ROUNDS));
        INITIALIZING.await();

        assertTrue(Slow.ROUNDS > 0);
        awaitSuspension();
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void aLockThatItNeverReleasesEndsTheJvm(boolean virtual, boolean monitor) throws Exception {
        Consumer<Runnable> locked = monitor ? this::inMonitor : holding(new ReentrantLock());
        assertJvmEnds(virtual ? Thread.ofVirtual() : Thread.ofPlatform(), locked, locked);
    }

    @Test
    void aPermitThatItNeverReleasesEndsTheJvm() throws Exception {
        Semaphore one = new Semaphore(1);
        Consumer<Runnable> locked = body -> {
            one.acquireUninterruptibly();
            body.run();
            one.release();
        };
        assertJvmEnds(Thread.ofVirtual(), locked, locked);
    }

    @Test
    void soDoesOneThatItWouldReleaseThroughAMethodReference() throws Exception {
        Semaphore one = new Semaphore(1);
        Consumer<Runnable> locked = body -> {
            one.acquireUninterruptibly();
            Runnable release = one::release;
            body.run();
            release.run();
        };
        assertJvmEnds(Thread.ofPlatform(), locked, locked);
    }

    @Test
    void aReadLockThatItNeverReleasesEndsTheJvm() throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        Consumer<Runnable> reading = body -> {
            lock.readLock().lock();
            try {
                body.run();
            } finally {
                lock.readLock().unlock();
            }
        };
        assertJvmEnds(Thread.ofPlatform(), reading, holding(lock.writeLock()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aVirtualThreadGetsItsLock(boolean monitor) throws InterruptedException {
        Consumer<Runnable> locked = monitor ? this::inMonitor : holding(new ReentrantLock(true));
        share(
                locked,
                body -> CompletableFuture.runAsync(() -> locked.accept(body), Thread::startVirtualThread)
                        .join());
    }

    @Test
    void aThreadThatIdlesOnASemaphoreDoesNotKeepItRunning() throws InterruptedException {
        allowedMs = 200;
        Semaphore idle = new Semaphore(0);
        Thread.ofPlatform().daemon().start(() -> idle.acquireUninterruptibly());
        runAway(this::work);

        for (int i = 0; i < 5; i++) {
            awaitSuspension();
        }
        assertFalse(jvmEnded.isDone());
        idle.release();
    }
}
