package dev.troupe.pekko;

import static java.util.Objects.requireNonNull;

import dev.troupe.ActorBuilder;
import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.Task1;
import java.time.Duration;
import java.util.Optional;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.jspecify.annotations.Nullable;

/**
 * The way to a typed {@link Behavior} that runs in a worker, as the guardian of an actor system of its own. To Troupe it
 * is an actor, which is placed, restarted and ended like any other. Tasks may capture the handle.
 *
 * <p>Messages and replies travel as the values of tasks do, so they need no Pekko serializer, and cannot hold an {@link
 * ActorRef}. One sender's messages arrive in order. Their refs fail with {@link dev.troupe.ActorDiedException} if the
 * worker is lost, and with {@link dev.troupe.TaskFailedException} once the behavior has stopped. That says what
 * it threw, if anything.
 */
public final class BehaviorHandle<M> {
    private static final int OPEN_ASKS = 1024;

    private final ActorHandle<BehaviorHost<M>> host;

    private BehaviorHandle(ActorHandle<BehaviorHost<M>> host) {
        this.host = host;
    }

    /**
     * Starts a behavior, and throws what {@link ActorBuilder#spawn(Task)} does. Its resources are held until it is
     * killed, or has no name and no handle left, also if it stops by itself. Only the loss of its worker counts towards
     * {@link ActorBuilder#restarts}: supervise its exceptions as usual.
     *
     * @param options its resources, name and restarts. The concurrency is replaced: 1,024 asks may be open, and further
     *     messages wait.
     * @param behavior runs in the worker, at each start
     */
    public static <M> BehaviorHandle<M> spawn(ActorBuilder options, Task<Behavior<M>> behavior) {
        requireNonNull(behavior, "behavior");
        return new BehaviorHandle<>(options.concurrency(OPEN_ASKS).spawn(() -> new BehaviorHost<>(behavior.call())));
    }

    /**
     * Finds a living behavior by its name. The type of its messages is not checked.
     *
     * @throws IllegalArgumentException if an actor of another kind has the name
     */
    @SuppressWarnings("unchecked")
    public static <M> Optional<BehaviorHandle<M>> find(Cluster cluster, String name) {
        return cluster.findActor(name, (Class<BehaviorHost<M>>) (Class<?>) BehaviorHost.class)
                .map(BehaviorHandle::new);
    }

    /** Returns the id that listings show, and that {@code troupe explain} takes. */
    public String id() {
        return host.id();
    }

    /** Sends a message. The ref succeeds once it is in the mailbox, and may be ignored. */
    public Ref<Void> tell(M message) {
        return host.call(new BehaviorHost.Tell<>(requireNonNull(message, "message")));
    }

    /**
     * Sends a message that names where to reply, and returns a ref to the reply. If none comes in time, the ref fails
     * with a {@link dev.troupe.TaskFailedException} whose cause is a {@link java.util.concurrent.TimeoutException}.
     *
     * @param message runs in the worker
     * @param timeout counts from the message's arrival there
     * @throws IllegalArgumentException if the timeout is not positive
     */
    public <R> Ref<R> ask(Task1<ActorRef<R>, M> message, Duration timeout) {
        if (!timeout.isPositive()) {
            throw new IllegalArgumentException("a timeout must be positive, but is " + timeout);
        }
        return host.call(new BehaviorHost.Ask<>(requireNonNull(message, "message"), timeout));
    }

    /** Returns a ref that succeeds once the behavior is set up, and fails if it never will be. */
    public Ref<Void> ready() {
        return host.ready();
    }

    /** Terminates the actor system, and frees its resources. Unanswered asks fail. */
    public void kill() {
        host.kill();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BehaviorHandle<?> that && host.equals(that.host);
    }

    @Override
    public int hashCode() {
        return host.hashCode();
    }

    @Override
    public String toString() {
        return "BehaviorHandle[" + id() + "]";
    }
}
