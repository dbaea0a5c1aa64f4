package dev.troupe.internal.worker;

import static java.lang.invoke.MethodType.methodType;

import dev.troupe.internal.code.SystemLoader;
import dev.troupe.internal.worker.core.RunAllowance.Claim;
import dev.troupe.internal.worker.core.RunAllowance.Wait;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.management.LockInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the threads that may be waiting for a killed actor's. The JVM lists the platform threads that wait for its locks.
 * Virtual threads, and locks with no known owner, need a {@link #survey}. That may itself come to wait for the killed thread, so
 * it must run on another thread than the one that resumes it.
 */
final class LockWaits {
    private record Found(Thread waiter, @Nullable Object blocker, Wait details) {}

    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final Thread target;
    private final ReleasingCode code;
    private final MethodHandle root;
    private final MethodHandle threadsIn;
    private final MethodHandle containersIn;
    private final MethodHandle ownerOf;
    private final MethodHandle monitorAwaitedBy;
    private volatile List<Found> surveyed = List.of();

    /** No public method of the JDK lists virtual threads, other than into a file. */
    LockWaits(Thread target, ReleasingCode code) throws ReflectiveOperationException {
        this.target = target;
        this.code = code;
        MethodHandles.Lookup jdk = SystemLoader.trustedLookup();
        Class<?> container = Class.forName("jdk.internal.vm.ThreadContainer");
        Class<?> snapshot = Class.forName("jdk.internal.vm.ThreadSnapshot");
        root = jdk.findStatic(Class.forName("jdk.internal.vm.ThreadContainers"), "root", methodType(container));
        threadsIn = jdk.findVirtual(container, "threads", methodType(Stream.class));
        containersIn = jdk.findVirtual(container, "children", methodType(Stream.class));
        ownerOf =
                jdk.findVirtual(AbstractOwnableSynchronizer.class, "getExclusiveOwnerThread", methodType(Thread.class));
        monitorAwaitedBy = MethodHandles.filterReturnValue(
                jdk.findStatic(snapshot, "of", methodType(snapshot, Thread.class)),
                jdk.findVirtual(snapshot, "blockedOn", methodType(Object.class)));
    }

    /** Takes no lock, and links no lambda. */
    List<Wait> now() {
        List<Wait> waits = new ArrayList<>();
        ThreadInfo own = threads.getThreadInfo(target.threadId());
        LockInfo queue = own == null ? null : own.getLockInfo();
        for (ThreadInfo other : threads.getThreadInfo(threads.getAllThreadIds())) {
            LockInfo lock = other == null ? null : other.getLockInfo();
            if (other == null || lock == null || other.getThreadId() == target.threadId()) {
                continue;
            }
            if (other.getLockOwnerId() == target.threadId()) {
                waits.add(new Wait(other.getThreadId(), lock.getIdentityHashCode(), Claim.HELD));
            } else if (queue != null && queue.getIdentityHashCode() == lock.getIdentityHashCode()) {
                waits.add(new Wait(other.getThreadId(), lock.getIdentityHashCode(), Claim.QUEUED));
            }
        }
        for (Found found : surveyed) {
            if (found.blocker == null
                    ? found.waiter.getState() == Thread.State.BLOCKED
                    : isSame(LockSupport.getBlocker(found.waiter), found.blocker)) {
                waits.add(found.details);
            }
        }
        return waits;
    }

    void survey() throws Throwable {
        List<Found> found = new ArrayList<>();
        StackTraceElement[] stack = target.getStackTrace();
        ThreadInfo info = threads.getThreadInfo(new long[] {target.threadId()}, true, false)[0];
        List<Integer> monitors = info == null
                ? List.of()
                : Stream.of(info.getLockedMonitors())
                        .map(LockInfo::getIdentityHashCode)
                        .toList();
        for (Thread waiter : allIn(root.invoke(), new ArrayList<>())) {
            Object blocker = waiter.equals(target) ? null : LockSupport.getBlocker(waiter);
            Claim claim = blocker == null ? null : claimOf(waiter, blocker, stack);
            if (claim != null) {
                found.add(new Found(
                        waiter, blocker, new Wait(waiter.threadId(), System.identityHashCode(blocker), claim)));
            } else if (waiter.isVirtual() && !monitors.isEmpty() && waiter.getState() == Thread.State.BLOCKED) {
                int monitor = System.identityHashCode(monitorAwaitedBy.invoke(waiter));
                if (monitors.contains(monitor)) {
                    found.add(new Found(waiter, null, new Wait(waiter.threadId(), monitor, Claim.HELD)));
                }
            }
        }
        surveyed = found;
    }

    private List<Thread> allIn(Object container, List<Thread> all) throws Throwable {
        ((Stream<?>) threadsIn.invoke(container)).forEach(thread -> all.add((Thread) thread));
        for (Object inner : ((Stream<?>) containersIn.invoke(container)).toList()) {
            var _ = allIn(inner, all);
        }
        return all;
    }

    private @Nullable Claim claimOf(Thread waiter, Object blocker, StackTraceElement[] stack) throws Throwable {
        Class<?> lock = blocker.getClass().getNestHost();
        Object owner = blocker instanceof AbstractOwnableSynchronizer ? ownerOf.invoke(blocker) : null;
        if (target.equals(owner)) {
            return Claim.HELD;
        } else if (isSame(LockSupport.getBlocker(target), blocker)) {
            return Claim.QUEUED;
        } else if (owner != null) {
            return null;
        } else if (lock == ReentrantLock.class) {
            // It is free, so a thread that is ahead in its queue has not taken its turn.
            return Claim.LIKELY;
        } else if (lock != Semaphore.class && lock != ReentrantReadWriteLock.class && lock != StampedLock.class) {
            return null;
        } else if (code.releases(stack, lock) && code.isCalledByUser(waiter.getStackTrace())) {
            return Claim.LIKELY;
        }
        return lock == Semaphore.class ? Claim.PERMIT : Claim.READ_LOCK;
    }

    @SuppressWarnings("ReferenceEquality") // A blocker may be any object of the user's.
    private static boolean isSame(@Nullable Object one, Object other) {
        return one == other;
    }
}
