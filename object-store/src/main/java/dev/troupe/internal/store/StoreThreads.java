package dev.troupe.internal.store;

import dev.troupe.internal.link.IdlePools;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store's threads. They start when there is work, and end when there has been none for a while. */
final class StoreThreads implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StoreThreads.class);
    private static final int DISK_THREADS = 4;
    private static final long IDLE_SECONDS = 20;
    private static final long STOP_SECONDS = 10;

    private final ThreadPoolExecutor disk = IdlePools.of(DISK_THREADS, "troupe-store-disk");

    // Bounded by its users: a thread for each fetch, connection, busy client and class path.
    private final ThreadPoolExecutor waiting = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().daemon().name("troupe-store-io-", 1).factory());

    /** Runs work that needs nothing but this machine. Drops it once closed. */
    Executor disk() {
        return disk;
    }

    /** Runs work that may wait for others, at once. Rejects it once closed. */
    Executor waiting() {
        return waiting;
    }

    /** Like {@link #waiting()}, but returns false once closed. */
    boolean start(Runnable work) {
        try {
            waiting.execute(work);
            return true;
        } catch (RejectedExecutionException closed) {
            return false;
        }
    }

    /** Returns an executor that runs its work in order, and drops it once closed. */
    Executor lane() {
        return new Lane();
    }

    /** Interrupts all work, and waits for it to end. */
    @Override
    public void close() {
        disk.shutdownNow();
        waiting.shutdownNow();
        boolean interrupted = Thread.interrupted();
        try {
            if (!disk.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS)
                    || !waiting.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS)) {
                LOG.warn("The object store's I/O did not stop within {} s", STOP_SECONDS);
            }
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    boolean stopped() {
        return disk.isTerminated() && waiting.isTerminated();
    }

    private final class Lane implements Executor {
        private final Deque<Runnable> queue = new ArrayDeque<>();
        private boolean running;

        @Override
        public synchronized void execute(Runnable work) {
            running = running || start(this::drain);
            if (running) {
                queue.add(work);
            }
        }

        private void drain() {
            for (Runnable work = next(); work != null; work = next()) {
                try {
                    work.run();
                } catch (RuntimeException e) {
                    LOG.error("The object store failed to serve a client", e);
                }
            }
        }

        private synchronized @Nullable Runnable next() {
            running = !queue.isEmpty();
            return queue.poll();
        }
    }
}
