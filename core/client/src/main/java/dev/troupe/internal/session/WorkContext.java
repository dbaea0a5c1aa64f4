package dev.troupe.internal.session;

import dev.troupe.TaskContext;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.InheritedOptions;
import org.jspecify.annotations.Nullable;

/** The task or call that a worker's thread is running. Threads that it starts belong to it too. */
public interface WorkContext extends TaskContext {
    InheritableThreadLocal<@Nullable WorkContext> CURRENT = new InheritableThreadLocal<>();

    static @Nullable WorkContext current() {
        return CURRENT.get();
    }

    static void setCurrent(@Nullable WorkContext workContext) {
        CURRENT.set(workContext);
    }

    /** Returns that of the job that has sent it. */
    Session session();

    /** Returns that of the job whose lease it runs on, which is another for a call from outside. */
    Session home();

    PrintedLines printed();

    /** Returns what the tasks that it submits are children of. */
    AttemptId asParent();

    /** Returns what its actor calls are ordered within. */
    AttemptId asCaller();

    @Nullable
    InheritedOptions inheritedOptions();

    /** Throws if this is the thread of an actor that was killed, and has had its time to clean up. */
    void checkNotFenced();

    /** Returns whether the current thread is the one that runs its function. */
    boolean isOwnThread();

    /** One of its threads begins a Troupe wait. */
    void blocked();

    void resumed();
}
