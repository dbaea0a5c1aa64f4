package dev.troupe.internal.tune.view;

import java.io.PrintStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Shows an experiment while it runs: as a live table on a terminal, and otherwise as plain lines. */
public final class Progress implements AutoCloseable {
    /** One thread at a time calls a display. */
    interface Display {
        void update(Overview overview);

        /** Called several times between updates. */
        default void tick() {}

        void finish(Overview overview);

        default void release() {}
    }

    private static final long TICK_MS = 50;
    private static final int TICKS_PER_UPDATE = 5;

    private final Supplier<Overview> source;
    private final Display display;
    private final CountDownLatch closing = new CountDownLatch(1);
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    private Progress(Supplier<Overview> source, Display display) {
        this.source = source;
        this.display = display;
    }

    /**
     * Asks the source now, four times a second from a thread of its own, and once more on closing. While a table is live,
     * {@code System.out} and {@code System.err} are wrapped, so that their output appears above it.
     */
    public static Progress start(Supplier<Overview> source, PrintStream err) {
        Overview first = source.get();
        StandardError terminal = StandardError.acquire(err);
        Progress progress =
                new Progress(source, terminal == null ? new PlainDisplay(first, err) : new LiveDisplay(terminal));
        Thread.ofPlatform().name("troupe-tune-progress").daemon().start(() -> progress.follow(first));
        return progress;
    }

    private void follow(Overview first) {
        try {
            display.update(first);
            for (long ticks = 1; !closing.await(TICK_MS, TimeUnit.MILLISECONDS); ticks++) {
                if (ticks % TICKS_PER_UPDATE == 0) {
                    display.update(source.get());
                } else {
                    display.tick();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            stopped.complete(true);
        }
    }

    /** Prints the final state and a summary, even if interrupted. The streams are put back even if the source throws. */
    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        closing.countDown();
        stopped.join();
        try {
            display.finish(source.get());
        } finally {
            display.release();
        }
    }
}
