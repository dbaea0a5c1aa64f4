package dev.troupe;

/** The entities of one kind: an actor for each key, whose state is in the cluster's storage. Tasks may capture and return it. */
public interface Entities<A> {
    /**
     * Returns the way to one entity, without asking the cluster. It comes to life at its first call.
     *
     * @throws IllegalArgumentException if the key has more than 1,024 characters, or half a surrogate pair
     */
    Entity<A> get(String key);
}
