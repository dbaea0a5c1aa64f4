package dev.troupe.internal.autoscaler.batch;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Shares listings of the queue among callers and spaces them out, as the controller serves a whole site. */
final class QueueReader {
    private static final long RECENT_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long SHORTEST_PAUSE_NANOS = Duration.ofSeconds(2).toNanos();

    interface Queue {
        List<BatchJob> jobs() throws IOException, InterruptedException;
    }

    private record Look(
            long beganNanos,
            long endedNanos,
            List<BatchJob> jobs,
            @Nullable String failure) {}

    private final Queue queue;
    private final ReentrantLock looking = new ReentrantLock(true);
    private @Nullable Look last;

    QueueReader(Queue queue) {
        this.queue = queue;
    }

    /** Returns the jobs as they are at some time during this call. */
    List<BatchJob> fresh() throws IOException, InterruptedException {
        return since(System.nanoTime());
    }

    /** Returns the jobs as they were up to ten seconds ago. */
    List<BatchJob> recent() throws IOException, InterruptedException {
        return since(System.nanoTime() - RECENT_NANOS);
    }

    private List<BatchJob> since(long nanos) throws IOException, InterruptedException {
        looking.lockInterruptibly();
        try {
            if (last == null) {
                last = look();
            } else if (last.beganNanos - nanos < 0) {
                TimeUnit.NANOSECONDS.sleep(last.endedNanos + SHORTEST_PAUSE_NANOS - System.nanoTime());
                last = look();
            }
            if (last.failure != null) {
                throw new IOException(last.failure);
            }
            return last.jobs;
        } finally {
            looking.unlock();
        }
    }

    private Look look() throws InterruptedException {
        long began = System.nanoTime();
        try {
            List<BatchJob> jobs = queue.jobs();
            return new Look(began, System.nanoTime(), jobs, null);
        } catch (IOException e) {
            return new Look(began, System.nanoTime(), List.of(), String.valueOf(e.getMessage()));
        }
    }
}
