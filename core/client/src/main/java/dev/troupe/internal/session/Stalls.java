package dev.troupe.internal.session;

import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Times, by looking now and then, how long threads have been in one wait that has no time limit. */
final class Stalls {
    /** A thread that was not looked at for this long may have done anything. */
    private static final long LONGEST_GAP_MS = 5000;

    private static final Map<Thread, Stall> SEEN = new WeakHashMap<>();

    /** The blocker is known only by its identity's hash, as it may refer to the thread. */
    private record Stall(int blocker, long sinceMs, long seenMs) {}

    private Stalls() {}

    static synchronized long lengthMs(Thread thread, long nowMs) {
        if (!waitsForGood(thread)) {
            SEEN.remove(thread);
            return 0;
        }
        int blocker = System.identityHashCode(LockSupport.getBlocker(thread));
        Stall last = SEEN.get(thread);
        long sinceMs =
                last != null && last.blocker == blocker && nowMs - last.seenMs <= LONGEST_GAP_MS ? last.sinceMs : nowMs;
        SEEN.put(thread, new Stall(blocker, sinceMs, nowMs));
        return nowMs - sinceMs;
    }

    private static boolean waitsForGood(Thread thread) {
        return switch (thread.getState()) {
            case WAITING, BLOCKED -> true;
            // An executor that is being closed waits for a day, again and again.
            case TIMED_WAITING ->
                Stream.of(thread.getStackTrace())
                        .anyMatch(frame -> frame.getMethodName().equals("close")
                                && frame.getClassName().startsWith("java.util.concurrent."));
            case NEW, RUNNABLE, TERMINATED -> false;
        };
    }
}
