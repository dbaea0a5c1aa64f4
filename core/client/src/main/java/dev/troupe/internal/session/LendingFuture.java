package dev.troupe.internal.session;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A future whose waits are Troupe waits, so that a task that joins it lends its CPUs to the work that it waits for. */
final class LendingFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    /** The ref without which it cannot complete; null if it may, as with a time limit. */
    private volatile BlockedThreads.@Nullable Awaited source;

    LendingFuture(BlockedThreads.@Nullable Awaited source) {
        this.source = source;
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new LendingFuture<>(source);
    }

    private static <U extends @Nullable Object> CompletableFuture<U> unsure(CompletableFuture<U> future) {
        if (future instanceof LendingFuture<U> lending) {
            lending.source = null;
        }
        return future;
    }

    @Override
    public CompletableFuture<T> orTimeout(long timeout, TimeUnit unit) {
        return unsure(super.orTimeout(timeout, unit));
    }

    @Override
    public CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        return unsure(super.completeOnTimeout(value, timeout, unit));
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> applyToEither(
            CompletionStage<? extends T> other, Function<? super T, U> then) {
        return unsure(super.applyToEither(other, then));
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> applyToEitherAsync(
            CompletionStage<? extends T> other, Function<? super T, U> then) {
        return unsure(super.applyToEitherAsync(other, then));
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> applyToEitherAsync(
            CompletionStage<? extends T> other, Function<? super T, U> then, Executor executor) {
        return unsure(super.applyToEitherAsync(other, then, executor));
    }

    @Override
    public CompletableFuture<Void> acceptEither(CompletionStage<? extends T> other, Consumer<? super T> then) {
        return unsure(super.acceptEither(other, then));
    }

    @Override
    public CompletableFuture<Void> acceptEitherAsync(CompletionStage<? extends T> other, Consumer<? super T> then) {
        return unsure(super.acceptEitherAsync(other, then));
    }

    @Override
    public CompletableFuture<Void> acceptEitherAsync(
            CompletionStage<? extends T> other, Consumer<? super T> then, Executor executor) {
        return unsure(super.acceptEitherAsync(other, then, executor));
    }

    @Override
    public CompletableFuture<Void> runAfterEither(CompletionStage<?> other, Runnable then) {
        return unsure(super.runAfterEither(other, then));
    }

    @Override
    public CompletableFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable then) {
        return unsure(super.runAfterEitherAsync(other, then));
    }

    @Override
    public CompletableFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable then, Executor executor) {
        return unsure(super.runAfterEitherAsync(other, then, executor));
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
