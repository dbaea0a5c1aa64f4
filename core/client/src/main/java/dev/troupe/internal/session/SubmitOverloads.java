package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Action;
import dev.troupe.Action1;
import dev.troupe.Emitter;
import dev.troupe.Mapping;
import dev.troupe.Ref;
import dev.troupe.RefStream;
import dev.troupe.Submitter;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.Task2;
import dev.troupe.Task3;
import dev.troupe.internal.wire.Invocation;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The forms of {@code submit}, {@code map} and {@code run}, which a cluster and a task builder share. */
interface SubmitOverloads extends Submitter {
    TaskSubmitter task();

    @Override
    default <R extends @Nullable Object> Ref<R> submit(Task<R> task) {
        return task().one(task, Invocation.Form.VALUE);
    }

    @Override
    default <A extends @Nullable Object, R extends @Nullable Object> Ref<R> submit(Task1<? super A, R> task, Ref<A> a) {
        return task().one(task, Invocation.Form.VALUE, a);
    }

    @Override
    default <A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object> Ref<R> submit(
            Task2<? super A, ? super B, R> task, Ref<A> a, Ref<B> b) {
        return task().one(task, Invocation.Form.VALUE, a, b);
    }

    @Override
    default <
                    A extends @Nullable Object,
                    B extends @Nullable Object,
                    C extends @Nullable Object,
                    R extends @Nullable Object>
            Ref<R> submit(Task3<? super A, ? super B, ? super C, R> task, Ref<A> a, Ref<B> b, Ref<C> c) {
        return task().one(task, Invocation.Form.VALUE, a, b, c);
    }

    @Override
    default <R extends @Nullable Object> List<Ref<R>> submitMany(int count, Task<? extends List<? extends R>> task) {
        return task().many(count, task);
    }

    @Override
    default <A extends @Nullable Object, R extends @Nullable Object> List<Ref<R>> submitMany(
            int count, Task1<? super A, ? extends List<? extends R>> task, Ref<A> a) {
        return task().many(count, task, a);
    }

    @Override
    default <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> map(
            Iterable<T> inputs, Task1<? super T, R> function) {
        return task().mapping(requireNonNull(inputs, "inputs"), () -> {}, function);
    }

    @Override
    @SuppressWarnings("StreamToIterable") // A second pass is documented to fail.
    default <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> map(
            Stream<T> inputs, Task1<? super T, R> function) {
        return task().<T, R>mapping(inputs::iterator, inputs::close, function);
    }

    @Override
    default <R extends @Nullable Object> RefStream<R> submitStream(Action1<Emitter<R>> task) {
        return task().stream(task);
    }

    @Override
    default Ref<Void> run(Action action) {
        return task().one(action, Invocation.Form.NOTHING);
    }

    @Override
    default <A extends @Nullable Object> Ref<Void> run(Action1<? super A> action, Ref<A> a) {
        return task().one(action, Invocation.Form.NOTHING, a);
    }
}
