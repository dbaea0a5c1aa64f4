package dev.troupe;

import org.jspecify.annotations.Nullable;

/**
 * The way to call one entity. Tasks may capture and return it.
 *
 * <p>An entity takes one call at a time, in each caller's order. A call takes effect on its state exactly once, whichever
 * processes are lost meanwhile, but may run more than once for that. One that throws changes nothing, and fails with {@link
 * TaskFailedException}. Every method returns at once, and throws {@link SerializationException} if the function captures
 * a ref, an unnamed actor, what cannot travel, or more than 8 MiB.
 */
public interface Entity<A> {
    /** Calls the entity. Its new state is stored before anyone sees the result. */
    <R extends @Nullable Object> Ref<R> call(Task1<? super A, R> method);

    /**
     * Like {@link #call(Task1)}. If a call to this entity with the same id has succeeded within a day, from any caller,
     * this one has no effect and gets that call's result.
     *
     * @throws IllegalArgumentException if the id is empty, or has more than 1,024 characters
     */
    <R extends @Nullable Object> Ref<R> call(String requestId, Task1<? super A, R> method);

    /** Looks at the latest state. Whatever the function changes is dropped. */
    <R extends @Nullable Object> Ref<R> read(Task1<? super A, R> method);

    /** Deletes the state, so that the next call finds a new entity. Request ids are still remembered. */
    Ref<Void> delete();
}
