package dev.troupe;

import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * The way to call an actor. Tasks may capture and return handles.
 *
 * <p>The calls of one caller (a driver, a task or another actor) start in the order in which they were made. A call
 * that throws fails with {@link TaskFailedException}, and the actor lives on. A call to an actor that is dead, or dies
 * during the call, fails with {@link ActorDiedException}. An actor without a name ends after its last call, once no
 * handle to it is left.
 */
public interface ActorHandle<A> {
    /** Returns the id that listings show, and that {@code troupe explain} takes. */
    String id();

    /** Queues a call, and returns at once. Throws {@link SerializationException} if a capture cannot travel. */
    <R extends @Nullable Object> Ref<R> call(Task1<? super A, R> method);

    /** Calls the actor once {@code b} is ready. This caller's later calls wait behind it. */
    <B extends @Nullable Object, R extends @Nullable Object> Ref<R> call(
            Task2<? super A, ? super B, R> method, Ref<B> b);

    /** Calls the actor once both arguments are ready. If one has failed, so does the call, without running. */
    <B extends @Nullable Object, C extends @Nullable Object, R extends @Nullable Object> Ref<R> call(
            Task3<? super A, ? super B, ? super C, R> method, Ref<B> b, Ref<C> c);

    /**
     * Calls a method that answers with a stage, and gives what that completes with. The actor takes other calls as soon as the method
     * has returned. What completes the stage runs beside those, so it must not change the actor's fields unguarded.
     */
    <R extends @Nullable Object> Ref<R> callAsync(Task1<? super A, ? extends CompletionStage<R>> method);

    /** Calls a method that emits values as it goes. It counts as running until it returns, also while it waits for its reader. */
    <R extends @Nullable Object> RefStream<R> callStream(Action2<? super A, Emitter<R>> method);

    /** Like {@link #call(Task1)}, for a method that has no result. */
    Ref<Void> run(Action1<? super A> method);

    /** Like {@link #call(Task2, Ref)}, for a method that has no result. */
    <B extends @Nullable Object> Ref<Void> run(Action2<? super A, ? super B> method, Ref<B> b);

    /** Returns a ref that succeeds once the actor is constructed, and fails if it never will be. */
    Ref<Void> ready();

    /**
     * Has the actor finish its running calls, and start again with this constructor and the caller's code. A {@link
     * Checkpointed} one keeps its state, by the names of its fields. If the constructor throws or the state does not fit, the
     * ref fails, and the actor goes on as it was. Another job's actor can be upgraded only if it is detached.
     */
    Ref<Void> upgrade(Task<A> constructor);

    /** Ends the actor for good. Its running calls are interrupted, and all its unfinished calls fail. */
    void kill();
}
