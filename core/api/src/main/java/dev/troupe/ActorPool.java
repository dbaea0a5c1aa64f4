package dev.troupe;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Several actors of one kind that share work. */
public interface ActorPool<A> extends AutoCloseable {
    /**
     * Applies a method to each input on the least busy actor, and gives the results in the order of the inputs. Inputs
     * are read only as results are taken, a few for each actor ahead. The iterator throws what {@link Ref#get()} does.
     * What the method captures is copied by this call.
     */
    <T extends @Nullable Object, R extends @Nullable Object> Iterable<R> map(Iterable<T> inputs, Task2<A, T, R> method);

    List<ActorHandle<A>> actors();

    /** Kills the actors. */
    @Override
    void close();
}
