package dev.troupe.internal.session;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A future whose waits are Troupe waits, so that a task that joins it lends its CPUs to the work that it waits for. */
final class LendingFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new LendingFuture<>();
    }

    @Override
    public T join() {
        WorkContext workContext = beginWait();
        try {
            return super.join();
        } finally {
            endWait(workContext);
        }
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        WorkContext workContext = beginWait();
        try {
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
