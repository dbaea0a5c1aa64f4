package dev.troupe.internal.session;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A future whose waits are Troupe waits, so that a task that joins it lends its CPUs to the work that it waits for. */
final class LendingFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    /** The ref without which it cannot complete. A future that is derived or has a time limit may do so, and has none. */
    private volatile BlockedThreads.@Nullable Awaited source;

    LendingFuture(BlockedThreads.@Nullable Awaited source) {
        this.source = source;
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new LendingFuture<>(null);
    }

    @Override
    public CompletableFuture<T> orTimeout(long timeout, TimeUnit unit) {
        source = null;
        return super.orTimeout(timeout, unit);
    }

    @Override
    public CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        source = null;
        return super.completeOnTimeout(value, timeout, unit);
    }

    private BlockedThreads.Entry noteWait() {
        return BlockedThreads.enter(() -> Stream.ofNullable(source), Deadline.NEVER);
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
