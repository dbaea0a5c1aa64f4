package dev.troupe.internal.session;

import dev.troupe.TaskContext;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Heritage;
import org.jspecify.annotations.Nullable;

/** The task or call that a worker's thread is running. Threads that it starts belong to it too. */
public abstract class Activity implements TaskContext {
    private static final InheritableThreadLocal<@Nullable Activity> CURRENT = new InheritableThreadLocal<>();

    public static @Nullable Activity current() {
        return CURRENT.get();
    }

    public static void setCurrent(@Nullable Activity activity) {
        CURRENT.set(activity);
    }

    /** Returns what the tasks that it submits are children of. */
    public abstract AttemptId asParent();

    /** Returns what its actor calls are ordered within. */
    public abstract AttemptId asCaller();

    public abstract @Nullable Heritage heritage();

    /** One of its threads begins a Troupe wait. */
    public abstract void blocked();

    public abstract void resumed();
}
