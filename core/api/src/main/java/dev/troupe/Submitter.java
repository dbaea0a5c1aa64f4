package dev.troupe;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts tasks. Every method returns at once, without waiting for the cluster.
 *
 * <p>A ref passed as an argument is awaited and arrives as its value; if it failed, the task does not run and fails in
 * the same way. A ref that the function captures stays a ref. Every method throws {@link SerializationException} when
 * something that the function captures cannot travel, and {@link ClusterUnavailableException} once the job has ended.
 */
public interface Submitter {
    /** Runs a task. If it throws, its ref fails with {@link TaskFailedException}; if its worker is lost, it runs again. */
    <R extends @Nullable Object> Ref<R> submit(Task<R> task);

    /** Runs a task once its argument is ready. */
    <A extends @Nullable Object, R extends @Nullable Object> Ref<R> submit(Task1<? super A, R> task, Ref<A> a);

    /** Runs a task once its two arguments are ready. */
    <A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object> Ref<R> submit(
            Task2<? super A, ? super B, R> task, Ref<A> a, Ref<B> b);

    /** Runs a task once its three arguments are ready. */
    <A extends @Nullable Object, B extends @Nullable Object, C extends @Nullable Object, R extends @Nullable Object>
            Ref<R> submit(Task3<? super A, ? super B, ? super C, R> task, Ref<A> a, Ref<B> b, Ref<C> c);

    /**
     * Runs one task and gives each element of its result a ref of its own, so that a reader fetches only the element
     * that it needs. All the refs fail if the task returns a list of another size than {@code count}.
     */
    <R extends @Nullable Object> List<Ref<R>> submitMany(int count, Task<? extends List<? extends R>> task);

    /** Like {@link #submitMany(int, Task)}, with an argument. */
    <A extends @Nullable Object, R extends @Nullable Object> List<Ref<R>> submitMany(
            int count, Task1<? super A, ? extends List<? extends R>> task, Ref<A> a);

    /**
     * Runs a function on each input as a task, lazily and in order. This call copies what the function captures, and
     * runs nothing.
     */
    <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> map(
            Iterable<T> inputs, Task1<? super T, R> function);

    /** Like {@link #map(Iterable, Task1)}. The stream may be endless. A second pass throws {@link IllegalStateException}. */
    <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> map(
            Stream<T> inputs, Task1<? super T, R> function);

    /** Runs a task that emits values as it goes. If it is tried again it must emit the same ones, which the reader does not see twice. */
    <R extends @Nullable Object> RefStream<R> submitStream(Action1<Emitter<R>> task);

    /** Runs a task that has no result. */
    Ref<Void> run(Action action);

    /** Runs a task that has no result, once its argument is ready. */
    <A extends @Nullable Object> Ref<Void> run(Action1<? super A> action, Ref<A> a);

    /**
     * Runs a program as a task, once its inputs are ready. If it exits with a code other than zero, or does not write
     * one of its outputs, its refs fail with {@link CommandFailedException}.
     */
    CommandRef command(Command command);
}
