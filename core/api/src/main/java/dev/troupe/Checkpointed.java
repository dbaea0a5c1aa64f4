package dev.troupe;

import org.jspecify.annotations.Nullable;

/**
 * An actor whose state survives the draining of its node and, if it has restarts, a crash. It never goes on from a state
 * that is older than a result which a caller has seen: if it has no such state, it dies.
 *
 * <p>At a drain it finishes its calls, saves, and is constructed on another node and asked to restore. That uses up no
 * restart. With restarts it also saves before results are passed on, once for each run of short calls.
 *
 * @param <S> any value that can travel; for a detached actor, one that contains no refs
 */
public interface Checkpointed<S extends @Nullable Object> {
    /** Returns the state, while no call runs. If this throws, the actor cannot restart or move until it succeeds. */
    S save() throws Exception;

    /** Called after the constructor, before any call. If this throws, the actor dies as if its constructor had. */
    void restore(S state) throws Exception;

    /** An actor that can bear older state, as a cache can. It saves only at a drain, and restarts from that, or afresh. */
    interface Lossy<S extends @Nullable Object> extends Checkpointed<S> {}
}
