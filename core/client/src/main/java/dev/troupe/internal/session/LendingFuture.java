package dev.troupe.internal.session;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A future whose waits are Troupe waits, so that a task that joins it lends its CPUs to the work that it waits for. */
final class LendingFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    /** The ref without which it cannot complete. A derived future may do so, and has none. */
    private final BlockedThreads.@Nullable Awaited source;

    /** It has a time limit, or is derived from one that has. */
    private volatile boolean limited;

    LendingFuture(BlockedThreads.@Nullable Awaited source) {
        this.source = source;
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        LendingFuture<U> derived = new LendingFuture<>(null);
        derived.limited = limited;
        return derived;
    }

    @Override
    public CompletableFuture<T> orTimeout(long timeout, TimeUnit unit) {
        limited = true;
        return super.orTimeout(timeout, unit);
    }

    @Override
    public CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        limited = true;
        return super.completeOnTimeout(value, timeout, unit);
    }

    private BlockedThreads.Entry noteWait() {
        return source == null && !limited
                ? () -> {}
                : BlockedThreads.enter(() -> Stream.ofNullable(limited ? null : source), Deadline.NEVER);
    }

    @Override
    public T join() {
        WorkContext workContext = beginWait();
        try (var _ = noteWait()) {
            return super.join();
        } finally {
            endWait(workContext);
        }
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        WorkContext workContext = beginWait();
        try (var _ = noteWait()) {
            return super.get();
        } finally {
            endWait(workContext);
        }
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        WorkContext workContext = beginWait();
        try {
            return super.get(timeout, unit);
        } finally {
            endWait(workContext);
        }
    }

    private @Nullable WorkContext beginWait() {
        WorkContext workContext = isDone() ? null : WorkContext.current();
        if (workContext != null) {
            workContext.blocked();
        }
        return workContext;
    }

    private static void endWait(@Nullable WorkContext workContext) {
        if (workContext != null) {
            workContext.resumed();
        }
    }
}
