package dev.troupe;

import org.jspecify.annotations.Nullable;

/**
 * The values that a task or a call emits, as they come. After a crash they go on with no gap and no repeat. If the producer
 * fails, the iterator gives the values before that, and then throws what {@link Ref#get()} does.
 *
 * <p>Each value is read once: a second loop goes on where the first was left, and throws {@link IllegalStateException} after the
 * end. A task may capture or return a stream, and its copy goes on from the same place. The copy that began last is the one reader.
 */
public interface RefStream<R extends @Nullable Object> extends Iterable<R>, AutoCloseable {
    /** Reads the values as refs, without fetching them. One that is lost after that is not made again. */
    Iterable<Ref<R>> refs();

    /** Cancels the producer, as the collection of the last copy of this stream would later. */
    @Override
    void close();
}
