package dev.troupe;

import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One job's connection to a cluster. It is safe to share between threads, and tasks may capture it. Once the job has
 * ended, whatever needs the cluster throws {@link ClusterUnavailableException}.
 *
 * {@snippet :
 * try (Cluster cluster = Cluster.open()) {
 *     Ref<Integer> six = cluster.submit(() -> 2 * 3);
 *     int answer = cluster.submit(n -> n * 7, six).get();
 * }
 * }
 */
public interface Cluster extends Submitter, AutoCloseable {
    /**
     * Opens the cluster that {@code troupe run --cluster} or {@code TROUPE_CLUSTER} names, or else an embedded one.
     *
     * @throws ClusterUnavailableException if a cluster is named and does not answer within ten seconds
     */
    static Cluster open() {
        return builder().open();
    }

    /**
     * Starts a one-node cluster in this JVM, with this machine's resources. Tasks run in worker processes.
     *
     * @throws ClusterUnavailableException if the node cannot start
     * @throws IllegalStateException in a task or an actor, which uses {@link #current()}
     */
    static Cluster local() {
        return builder().address("local").open();
    }

    /** Starts a one-node cluster in this JVM that offers the given resources, and this machine's memory unless they name some. */
    static Cluster local(Resources resources) {
        return builder().address("local").resources(resources).open();
    }

    /**
     * Joins a running cluster through the first node that answers.
     *
     * @param addresses {@code "host:port,host:port"}
     * @throws ClusterUnavailableException if none answers within ten seconds
     */
    static Cluster connect(String addresses) {
        return builder().address(addresses).open();
    }

    /** Returns a builder for a cluster with other options than {@link #open()} has. */
    static ClusterBuilder builder() {
        return Backend.get().builder();
    }

    /**
     * Returns the cluster of the task or actor that is running in this process.
     *
     * @throws IllegalStateException in a driver
     */
    static Cluster current() {
        return Backend.get().currentCluster();
    }

    /** Returns the id by which listings, commands and the dashboard know this job. */
    String jobId();

    /** Returns a builder for tasks with other options than the default: one CPU, and three retries for lost workers. */
    TaskBuilder task();

    /** Returns a builder for actors with other options than the default: no CPU, no restarts and no call retries. */
    ActorBuilder actor();

    /**
     * Stores a copy of a value, so that many tasks can take it as an argument. No task made it, so it cannot be rebuilt
     * if the node that holds its only copy is lost.
     *
     * @throws SerializationException if the value cannot travel
     * @throws StoreFullException if no room can be made for it
     */
    <T extends @Nullable Object> Ref<T> put(T value);

    /**
     * Stores a copy of a file, without reading it onto the heap. {@code Path.of("s3://BUCKET/KEY")} names an object in a bucket.
     *
     * @throws UncheckedIOException if the file cannot be read
     * @throws StoreFullException if no room can be made for it
     */
    Ref<Blob> putFile(Path file);

    /** Starts an actor with the default options. If the constructor throws, its calls fail with the cause. */
    <A> ActorHandle<A> spawn(Task<A> constructor);

    /**
     * Finds a living actor by its name, whichever job started it.
     *
     * @throws IllegalArgumentException if the actor is running and is not of the given type
     */
    <A> Optional<ActorHandle<A>> findActor(String name, Class<A> type);

    /**
     * Returns the entities of a kind, which belongs to the cluster. If the kind has other code or another constructor, it
     * is moved to this job's, with its state. This waits for the heads once in a job.
     *
     * @param constructor makes an entity from its key, each time that it comes to life; its state is then restored
     * @throws IllegalArgumentException if the kind does not have 1 to 128 printable characters
     * @throws ClusterUnavailableException if the cluster has no storage
     */
    <A extends Checkpointed<?>> Entities<A> entities(String kind, Task1<String, A> constructor);

    /** Returns a builder for placement groups. */
    GroupBuilder group();

    /** Finds an open placement group by its name, whichever job reserved it. */
    Optional<PlacementGroup> findGroup(String name);

    /** Returns the cluster's nodes as they are now. */
    List<NodeInfo> nodes();

    /**
     * Has the autoscaler keep the cluster large enough to hold all of these at once, however much of it is in use. It
     * replaces this job's last such request, and ends with the job. A cluster that has no autoscaler ignores it.
     */
    void requestCapacity(List<Resources> floor);

    /**
     * Ends the job: its tasks stop, and all that it holds is released, except what is detached. An embedded cluster
     * stops with it. Inside a task or an actor this does nothing, as the job belongs to its driver.
     */
    @Override
    void close();
}
