package dev.troupe.internal.journal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Runs one sync at a time. All who ask while one is under way share the next, as that one may have missed their writes. */
final class GroupedSync implements AutoCloseable {
    private final Runnable sync;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("troupe-journal-sync").daemon().factory());
    private @Nullable CompletableFuture<Void> next;

    GroupedSync(Runnable sync) {
        this.sync = sync;
    }

    synchronized CompletionStage<Void> request() {
        if (next == null) {
            next = CompletableFuture.runAsync(this::run, thread);
        }
        return next;
    }

    private void run() {
        synchronized (this) {
            next = null;
        }
        sync.run();
    }

    @Override
    public void close() {
        thread.close();
    }
}
