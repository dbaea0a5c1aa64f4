package dev.troupe;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Several actors of one kind that share work. */
public interface ActorPool<A> extends AutoCloseable {
    /**
     * Applies a method to each input on the least busy actor. If an actor is lost, the pool replaces it, and tries its inputs again
     * up to three times. What the method captures is copied by this call.
     */
    <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> map(Iterable<T> inputs, Task2<A, T, R> method);

    /** Returns the actors that it has now. */
    List<ActorHandle<A>> actors();

    /** Kills the actors. */
    @Override
    void close();
}
