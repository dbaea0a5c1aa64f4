package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.CancelledException;
import dev.troupe.WaitTimeoutException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** When a wait must end, and the one way in which the API waits: lending the CPUs of whatever runs on the thread. */
final class Deadline {
    static final Deadline NEVER = new Deadline(null);
    private static final Duration FOREVER = Duration.ofDays(36_500);

    private final @Nullable Duration limit;
    private final long startNanos;

    Deadline(@Nullable Duration limit) {
        this.limit = limit == null || limit.compareTo(FOREVER) >= 0 ? null : limit;
        startNanos = limit == null ? 0 : System.nanoTime();
    }

    Duration remaining() {
        if (limit == null) {
            return FOREVER;
        }
        return limit.isNegative()
                ? Duration.ZERO
                : Duration.ofNanos(Math.max(0, limit.toNanos() - (System.nanoTime() - startNanos)));
    }

    boolean hasLimit() {
        return limit != null;
    }

    long limitMs() {
        return (limit == null ? FOREVER : limit).toMillis();
    }

    interface Wait<T extends @Nullable Object> {
        T until(long nanos) throws InterruptedException;
    }

    boolean await(CountDownLatch latch) {
        return latch.getCount() == 0
                || (!remaining().isZero() && lending(nanos -> latch.await(nanos, TimeUnit.NANOSECONDS)));
    }

    <T extends @Nullable Object> T lending(Wait<T> wait) {
        WorkContext workContext = WorkContext.current();
        if (workContext != null) {
            workContext.blocked();
        }
        try {
            return wait.until(remaining().toNanos());
        } catch (InterruptedException e) {
            throw interrupted(e);
        } finally {
            if (workContext != null) {
                workContext.resumed();
            }
        }
    }

    static CancelledException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new CancelledException("the thread was interrupted while it waited", cause);
    }

    WaitTimeoutException expired(String what) {
        return new WaitTimeoutException(
                what + " within " + requireNonNull(limit).toMillis() + " ms");
    }
}
