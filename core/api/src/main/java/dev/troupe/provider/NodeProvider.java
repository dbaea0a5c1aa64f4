package dev.troupe.provider;

import java.io.IOException;
import java.util.Set;

/**
 * Starts and stops the instances of one cluster. An instance is whatever runs one {@code troupe node}: a process, a pod,
 * a batch job. It is known only by the id of its launch, which Troupe picks beforehand and never uses again.
 *
 * <p>A provider keeps nothing in memory that matters. Its JVM may die at any moment, in the middle of a launch too, and
 * another that is opened with the same context, perhaps on another head, must find and stop every instance.
 *
 * <p>Methods are called from several threads at once. They may block, and are interrupted at a deadline. The message of
 * an exception is shown to the user. {@code dev.troupe.testkit.NodeProviderContract} tests an implementation.
 */
public interface NodeProvider extends AutoCloseable {
    /**
     * Orders an instance, and returns without waiting for its node to join. It does nothing if an instance with this id
     * runs or is on order. After a failure the instance may or may not exist, so Troupe stops the id.
     */
    void launch(Launch launch) throws IOException, InterruptedException;

    /**
     * Ends an instance with all that it started, by force if need be, or withdraws the order for it. It does nothing if
     * the id is unknown or has been stopped.
     */
    void stop(String id) throws IOException, InterruptedException;

    /**
     * Returns the ids of this cluster's instances that run or are on order, whichever JVM launched them. The answer may
     * lag behind launches and stops, but must catch up.
     */
    Set<String> running() throws IOException, InterruptedException;

    /** Releases this object's own threads and connections. The instances go on running. */
    @Override
    default void close() {}

    /**
     * Opens providers of one type. It is found by {@link java.util.ServiceLoader}, so name it in {@code
     * META-INF/services/dev.troupe.provider.NodeProvider$Factory}, and put the jar in {@code TROUPE_HOME/providers}.
     */
    interface Factory {
        /** Returns the {@code provider.type} in {@code cluster.yaml} that selects this factory. */
        String type();

        /**
         * Returns a provider for a cluster, which may have instances already.
         *
         * @throws IllegalArgumentException if the settings are wrong, with a message that says how to put them right
         */
        NodeProvider open(ProviderContext context) throws IOException;
    }
}
