package dev.troupe.internal.session;

import dev.troupe.ActorDiedException;
import dev.troupe.TaskContext;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Heritage;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The task or call that a worker's thread is running. Threads that it starts belong to it too. */
public abstract class Activity implements TaskContext {
    private static final InheritableThreadLocal<@Nullable Activity> CURRENT = new InheritableThreadLocal<>();

    /** How long the code of a killed actor may go on using Troupe, to clean up. */
    private static final Duration CLEAN_UP = Duration.ofSeconds(2);

    private volatile @Nullable Thread fenced;
    private long fencedAtNanos;

    /** Its actor was killed. Other threads are left alone, as they may be a pool's, which serves its neighbours too. */
    protected final void fence(@Nullable Thread thread) {
        fencedAtNanos = System.nanoTime();
        fenced = thread;
    }

    final void checkNotFenced() {
        if (Thread.currentThread().equals(fenced) && System.nanoTime() - fencedAtNanos > CLEAN_UP.toNanos()) {
            throw new ActorDiedException("this actor was killed, so it can no longer use its cluster");
        }
    }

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
