package dev.troupe.pekko;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.BehaviorInterceptor;
import org.apache.pekko.actor.typed.Signal;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/** Sees a behavior start, and keeps the exception that ends it, which Pekko would only log. */
final class TerminationWatcher<M> extends BehaviorInterceptor<M, M> {
    /** Stops the behavior once it has handled the messages before this one. */
    static final Object LAST = new Object();

    final CompletableFuture<Boolean> started = new CompletableFuture<>();
    volatile @Nullable Throwable failure;

    @SuppressWarnings("unchecked")
    TerminationWatcher() {
        super((Class<M>) Object.class);
    }

    @Override
    public Behavior<M> aroundStart(TypedActorContext<M> context, PreStartTarget<M> target) {
        Behavior<M> first = watch(() -> target.start(context));
        started.complete(true);
        return first;
    }

    @Override
    public Behavior<M> aroundReceive(TypedActorContext<M> context, M message, ReceiveTarget<M> target) {
        return LAST.equals(message) ? Behaviors.stopped() : watch(() -> target.apply(context, message));
    }

    @Override
    public Behavior<M> aroundSignal(TypedActorContext<M> context, Signal signal, SignalTarget<M> target) {
        return watch(() -> target.apply(context, signal));
    }

    private Behavior<M> watch(Supplier<Behavior<M>> step) {
        try {
            return step.get();
        } catch (Throwable e) {
            failure = e;
            throw e;
        }
    }
}
