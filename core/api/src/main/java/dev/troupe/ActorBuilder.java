package dev.troupe;

import org.jspecify.annotations.Nullable;

/** Options for actors. Immutable and reusable. */
public interface ActorBuilder extends WorkBuilder<ActorBuilder> {
    /** Sets how often the actor is constructed again after its process or node is lost. */
    ActorBuilder restarts(int count);

    /** Sets how often a call that was under way when the actor died is sent to its next incarnation. */
    ActorBuilder callRetries(int count);

    /** Lets this many calls run at once. They still start in order; the actor must then be thread-safe. */
    ActorBuilder concurrency(int calls);

    /** Lets the actor outlive its job. It ends only when it is killed, or dies with no restart left. */
    ActorBuilder detached();

    /**
     * Starts an actor. This waits for the cluster only when the actor is named or detached.
     *
     * @throws IllegalArgumentException if a living actor has the same name
     * @throws SerializationException if something that the constructor captures cannot travel
     */
    <A> ActorHandle<A> spawn(Task<A> constructor);

    /** Like {@link #spawn(Task)}, with an argument. For a detached actor, this waits for the argument's value. */
    <B extends @Nullable Object, A> ActorHandle<A> spawn(Task1<? super B, A> constructor, Ref<B> b);

    /** Starts several actors of one kind. If they are named, their names end in {@code -0}, {@code -1} and so on. */
    <A> ActorPool<A> pool(int size, Task<A> constructor);
}
