package dev.troupe.internal.session;

import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Times, by looking now and then, how long work has stood in one wait. */
final class Stalls {
    /** Work that was not looked at for this long may have done anything. */
    private static final long LONGEST_GAP_MS = 10_000;

    private static final Map<WorkContext, Stall> SEEN = new WeakHashMap<>();

    /** The blocker is known only by its identity's hash, as it may refer to the work. */
    private record Stall(int blocker, long sinceMs, long seenMs) {}

    private Stalls() {}

    /** The blocker is null if the work does not wait. */
    static synchronized long lengthMs(WorkContext work, @Nullable Object blocker, long nowMs) {
        if (blocker == null) {
            SEEN.remove(work);
            return 0;
        }
        int hash = System.identityHashCode(blocker);
        Stall last = SEEN.get(work);
        long sinceMs =
                last != null && last.blocker == hash && nowMs - last.seenMs <= LONGEST_GAP_MS ? last.sinceMs : nowMs;
        SEEN.put(work, new Stall(hash, sinceMs, nowMs));
        return nowMs - sinceMs;
    }

    /** Returns what stands for a thread's wait, or null if it runs or sleeps. */
    static @Nullable Object blockerOf(Thread thread) {
        Object blocker = LockSupport.getBlocker(thread);
        return switch (thread.getState()) {
            case WAITING, BLOCKED -> blocker == null ? thread : blocker;
            case TIMED_WAITING -> blocker;
            case NEW, RUNNABLE, TERMINATED -> null;
        };
    }
}
