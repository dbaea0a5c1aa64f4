package dev.troupe;

import org.jspecify.annotations.Nullable;

/** Where a task or an actor's method puts the values of its {@link RefStream}. Any thread may use it until that returns. */
public interface Emitter<R extends @Nullable Object> {
    /**
     * Sends a copy of a value. While the reader is far behind this waits, and lends the caller's CPUs.
     *
     * @throws CancelledException if the stream has been closed
     * @throws SerializationException if the value cannot travel
     * @throws IllegalStateException if this is a retry, and has not emitted what the reader has seen
     */
    void emit(R value);
}
