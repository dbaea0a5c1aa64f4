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
        WorkContext activity = beginWait();
        try {
            return super.join();
        } finally {
            endWait(activity);
        }
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        WorkContext activity = beginWait();
        try {
            return super.get();
        } finally {
            endWait(activity);
        }
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        WorkContext activity = beginWait();
        try {
            return super.get(timeout, unit);
        } finally {
            endWait(activity);
        }
    }

    private @Nullable WorkContext beginWait() {
        WorkContext activity = isDone() ? null : WorkContext.current();
        if (activity != null) {
            activity.blocked();
        }
        return activity;
    }

    private static void endWait(@Nullable WorkContext activity) {
        if (activity != null) {
            activity.resumed();
        }
    }
}
