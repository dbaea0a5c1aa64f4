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

    /**
     * Like {@link #pool(int, Task)}. While inputs wait the pool adds actors, up to the most, and ends them when they have been idle for
     * five seconds. Those have no name, and end with this job.
     */
    <A> ActorPool<A> pool(int least, int most, Task<A> constructor);

    /** Like {@link #pool(int, int, Task)}, but takes those of the named actors that are running, as {@link #findOrSpawn} does. */
    <A> ActorPool<A> findOrSpawnPool(Class<A> type, int least, int most, Task<A> constructor);

    /**
     * Finds the living actor that has this builder's name, or else starts it. Of several callers at once, one starts it.
     *
     * @throws IllegalArgumentException if the builder has no name, or the actor is running and is not of the given type
     */
    <A> ActorHandle<A> findOrSpawn(Class<A> type, Task<A> constructor);

    /**
     * Like {@link Cluster#entities}. The resources, labels and JVM options are those of each of the kind's JVMs, of which a
     * node has one at most.
     *
     * @throws IllegalArgumentException if the builder has a name, a concurrency or a group
     */
    <A extends Checkpointed<?>> Entities<A> entities(String kind, Task1<String, A> constructor);
}
