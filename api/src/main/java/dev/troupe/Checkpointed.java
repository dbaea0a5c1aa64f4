package dev.troupe;

import org.jspecify.annotations.Nullable;

/**
 * An actor whose state survives the draining of its node. Once its running calls have finished it is asked to save, and
 * is then constructed on another node and asked to restore. That uses up no restart. If it crashes later, it restarts
 * from the state that it saved last.
 *
 * @param <S> any value that can travel; for a detached actor, one of at most 3 MiB that contains no refs
 */
public interface Checkpointed<S extends @Nullable Object> {
    /** Returns the state. If this throws, the driver prints a warning, and the actor moves with the state saved before. */
    S save() throws Exception;

    /** Called after the constructor, before any call. If this throws, the actor dies as if its constructor had. */
    void restore(S state) throws Exception;
}
