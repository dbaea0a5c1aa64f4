package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.ActorHandle;
import dev.troupe.ActorPool;
import dev.troupe.Mapping;
import dev.troupe.Task2;
import dev.troupe.internal.codec.Handle;
import java.util.List;
import org.jspecify.annotations.Nullable;

final class PoolInstance<A> implements ActorPool<A>, Handle {
    private final PoolActors<A> actors;

    PoolInstance(PoolActors<A> actors) {
        this.actors = actors;
    }

    /** Returns those that it always has, which are all that a copy of it gets. */
    List<ActorInstance<A>> members() {
        return actors.handles(false);
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> map(
            Iterable<T> inputs, Task2<A, T, R> method) {
        Session session = members().getFirst().session;
        return new TaskMapping<>(
                session,
                requireNonNull(inputs, "inputs"),
                () -> {},
                session.values().codec().snapshot(requireNonNull(method, "method")),
                actors);
    }

    @Override
    public List<ActorHandle<A>> actors() {
        return List.copyOf(actors.handles(true));
    }

    @Override
    public void close() {
        actors.close();
    }
}
