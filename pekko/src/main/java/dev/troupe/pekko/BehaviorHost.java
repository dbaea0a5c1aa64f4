package dev.troupe.pekko;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.internal.spi.Resident;
import dev.troupe.internal.spi.Staged;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AskPattern;

/** The Troupe actor that owns a behavior's actor system. */
final class BehaviorHost<M> implements Resident {
    private final ActorSystem<M> system;

    BehaviorHost(Behavior<M> behavior) {
        // The driver's application.conf is on this class path too, and may describe a member of its own cluster.
        Config config = ConfigFactory.parseString("pekko.actor.provider = local, pekko.jvm-shutdown-hooks = off")
                .withFallback(ConfigFactory.load());
        system = ActorSystem.create(behavior, "behavior", config);
    }

    private ActorSystem<M> running() {
        if (system.getWhenTerminated().toCompletableFuture().isDone()) {
            throw new IllegalStateException("the behavior has stopped");
        }
        return system;
    }

    @Override
    public void evicted() {
        system.terminate();
    }

    record Tell<M>(M message) implements Staged<BehaviorHost<M>, Void> {
        @Override
        @SuppressWarnings("NullAway") // Void has no other value.
        public Task<Void> begin(BehaviorHost<M> host) {
            host.running().tell(message);
            return () -> null;
        }
    }

    record Ask<M, R>(Task1<ActorRef<R>, M> message, Duration timeout) implements Staged<BehaviorHost<M>, R> {
        @Override
        public Task<R> begin(BehaviorHost<M> host) {
            ActorSystem<M> target = host.running();
            CompletableFuture<R> reply = AskPattern.<M, R>ask(target, message::call, timeout, target.scheduler())
                    .toCompletableFuture();
            return () -> {
                try {
                    return reply.get();
                } catch (ExecutionException e) {
                    throw e.getCause() instanceof Exception cause ? cause : e;
                }
            };
        }
    }
}
