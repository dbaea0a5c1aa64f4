package dev.troupe.internal.worker.core;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Decides whether the thread of a killed actor may run, because other threads wait for locks. Each kind of wait lets it run
 * for a fixed time in all, so it stops whatever its neighbours do. If one then still needs it, the JVM must end.
 *
 * <p>It is called while that thread is suspended, so it links no lambda.
 */
public final class RunAllowance {
    public static final long USUAL_MS = 10_000;

    /** How many times as long it may run where it cannot be suspended, as a native call is likely to return. */
    private static final int UNSTOPPABLE_FACTOR = 6;

    /** What a wait has to do with the killed thread. */
    public enum Claim {
        /** It holds the lock. */
        HELD,
        /** The lock has no known owner, and there is a sign that it is this thread's. */
        LIKELY,
        /** It waits there too, and may be given the other's turn. */
        QUEUED,
        /** Nothing shows that it is one of the readers. */
        READ_LOCK,
        /** Nothing shows that it has a permit. Threads idle on semaphores, which must not use up the time for read locks. */
        PERMIT
    }

    /** Names the lock by its identity hash code. */
    public record Wait(long thread, int lock, Claim claim) {}

    public enum Verdict {
        REST,
        RUN,
        END_JVM
    }

    private final long allowedMs;
    private final Map<Claim, Long> usedMs = new EnumMap<>(Claim.class);
    private long unstoppableMs;

    /** How long each wait has lasted since the time for its kind ran out. */
    private Map<Long, Long> stuckMs = new HashMap<>();

    public RunAllowance(long allowedMs) {
        this.allowedMs = allowedMs;
    }

    /**
     * Takes one look at the waits.
     *
     * @param passedMs since the last look
     * @param stirred whether the thread has done anything but wait since then
     */
    public Verdict looked(List<Wait> waits, long passedMs, boolean stirred) {
        unstoppableMs = 0;
        Set<Claim> runsFor = EnumSet.noneOf(Claim.class);
        Map<Long, Long> stillStuckMs = new HashMap<>();
        Verdict verdict = Verdict.REST;
        for (Wait wait : waits) {
            Claim claim = wait.claim();
            if (usedMs.getOrDefault(claim, 0L) < allowedMs) {
                if (stirred || claim != Claim.QUEUED) {
                    runsFor.add(claim);
                }
                verdict = Verdict.RUN;
            } else if (claim != Claim.READ_LOCK && claim != Claim.PERMIT) {
                long key = wait.thread() << 32 | Integer.toUnsignedLong(wait.lock());
                long forMs = stuckMs.getOrDefault(key, 0L) + passedMs;
                if (claim == Claim.HELD || forMs >= allowedMs) {
                    return Verdict.END_JVM;
                }
                stillStuckMs.put(key, forMs);
            }
        }
        stuckMs = stillStuckMs;
        for (Claim claim : runsFor) {
            usedMs.put(claim, usedMs.getOrDefault(claim, 0L) + passedMs);
        }
        return verdict;
    }

    /** The thread is where it must not be left suspended. */
    public Verdict unstoppable(long passedMs) {
        unstoppableMs += passedMs;
        return unstoppableMs < UNSTOPPABLE_FACTOR * allowedMs ? Verdict.RUN : Verdict.END_JVM;
    }
}
