package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.ActorHandle;
import dev.troupe.ActorPool;
import dev.troupe.Ref;
import dev.troupe.Task2;
import dev.troupe.internal.codec.FunctionSnapshot;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.wire.Invocation;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A pool of actors, which gives each input to the one that has least to do. */
final class PoolInstance<A> implements ActorPool<A>, Handle {
    /** One call running on each actor, and one on its way there. */
    private static final int CALLS_PER_ACTOR = 2;

    /** How far the others may get ahead of a slow call whose result is due next. */
    private static final int RESULTS_PER_ACTOR = 8;

    final List<ActorInstance<A>> members;

    PoolInstance(List<ActorInstance<A>> members) {
        this.members = List.copyOf(members);
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> Iterable<R> map(
            Iterable<T> inputs, Task2<A, T, R> method) {
        FunctionSnapshot snapshot =
                members.getFirst().session.values().codec().snapshot(requireNonNull(method, "method"));
        return () -> new Pass<>(inputs.iterator(), snapshot);
    }

    @Override
    public List<ActorHandle<A>> actors() {
        return List.copyOf(members);
    }

    @Override
    public void close() {
        members.forEach(ActorHandle::kill);
    }

    private final class Pass<T extends @Nullable Object, R extends @Nullable Object> implements Iterator<R> {
        private final Iterator<T> inputs;
        private final FunctionSnapshot method;
        private final Deque<Ref<R>> results = new ArrayDeque<>();
        private final Map<Ref<R>, Integer> running = new LinkedHashMap<>();
        private final int[] load = new int[members.size()];

        Pass(Iterator<T> inputs, FunctionSnapshot method) {
            this.inputs = inputs;
            this.method = method;
        }

        @Override
        public boolean hasNext() {
            return !results.isEmpty() || inputs.hasNext();
        }

        @Override
        public R next() {
            for (fill(); !running.isEmpty() && running.containsKey(results.element()); fill()) {
                Ref.await(running.keySet(), 1, Deadline.NEVER.remaining());
            }
            Ref<R> result = results.remove();
            try {
                return result.get();
            } finally {
                result.release();
            }
        }

        private void fill() {
            for (Ref<R> done : running.keySet().stream().filter(Ref::isDone).toList()) {
                load[requireNonNull(running.remove(done))]--;
            }
            while (results.size() < RESULTS_PER_ACTOR * load.length
                    && running.size() < CALLS_PER_ACTOR * load.length
                    && inputs.hasNext()) {
                int member = IntStream.range(0, load.length)
                        .reduce((a, b) -> load[b] < load[a] ? b : a)
                        .orElseThrow();
                T input = inputs.next();
                Ref<R> result =
                        method.send(copy -> members.get(member).invoke(new Bound(copy, input), Invocation.Form.VALUE));
                load[member]++;
                running.put(result, member);
                results.add(result);
            }
        }
    }
}
