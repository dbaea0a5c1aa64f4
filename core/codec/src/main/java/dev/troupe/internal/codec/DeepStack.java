package dev.troupe.internal.codec;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Runs the recursion over a deeply nested value, such as a long linked list, on a thread that has room for it. */
final class DeepStack {
    /** What any caller's stack is trusted with. */
    static final int ORDINARY_DEPTH = 128;

    static final int MAX_DEPTH = 250_000;

    /** Address space only: pages are touched as the recursion reaches them. */
    private static final long STACK_BYTES = 1L << 30;

    private DeepStack() {}

    static <T> T call(Supplier<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = Thread.ofPlatform()
                .name("troupe-deep-value")
                .daemon()
                .stackSize(STACK_BYTES)
                .uncaughtExceptionHandler((_, failure) -> result.completeExceptionally(failure))
                .start(() -> result.complete(work.get()));
        join(thread);
        if (result.isCompletedExceptionally()) {
            switch (result.exceptionNow()) {
                case Error error -> throw error;
                case RuntimeException exception -> throw exception;
                case Throwable other -> throw new IllegalStateException(other);
            }
        }
        return result.resultNow();
    }

    // The thread reads the caller's value or view, so the caller cannot leave before it.
    private static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
