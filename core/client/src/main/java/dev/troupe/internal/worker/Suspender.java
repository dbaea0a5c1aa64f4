package dev.troupe.internal.worker;

import dev.troupe.internal.worker.core.RunAllowance;
import dev.troupe.internal.worker.core.RunAllowance.Claim;
import dev.troupe.internal.worker.core.RunAllowance.Verdict;
import dev.troupe.internal.worker.core.RunAllowance.Wait;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Suspends the thread of a killed actor that runs on, until its JVM ends. Throwing into it could leave shared state half
 * changed, whereas to its neighbours this is only a slow thread: it runs again while one may be waiting for it,
 * within its {@link RunAllowance}.
 *
 * <p>While the thread is suspended this takes no lock and links no lambda, as it might then wait for that thread itself.
 */
final class Suspender extends Thread {
    private static final Duration RUN_FOR = Duration.ofMillis(2);
    private static final Duration LOOK_EVERY = Duration.ofMillis(20);

    /** How often we try for a moment at which it holds no monitor. */
    private static final int CHOOSY_TRIES = 200;

    /** A longer time between two looks means that the whole JVM was held up. */
    private static final long LONGEST_STEP_MS = 100;

    /** The surveys take no more than about this share of a processor. */
    private static final int SURVEY_ONE_IN = 20;

    private final Thread target;
    private final Duration after;
    private final BooleanSupplier runsOn;
    private final ReleasingCode code;
    private final RunAllowance allowance;
    private final Consumer<String> endJvm;
    private int tries;
    private long lookedAtNanos;
    private long timesWaited;

    Suspender(
            Thread target,
            Duration after,
            BooleanSupplier runsOn,
            ReleasingCode code,
            RunAllowance allowance,
            Consumer<String> endJvm) {
        super(null, null, "troupe-suspend", 0, false);
        this.target = target;
        this.after = after;
        this.runsOn = runsOn;
        this.code = code;
        this.allowance = allowance;
        this.endJvm = endJvm;
        setDaemon(true);
    }

    @Override
    public void run() {
        pause(after);
        if (!runsOn.getAsBoolean()) {
            return;
        }
        Jvmti jvm;
        LockWaits waits;
        try {
            jvm = new Jvmti();
            waits = new LockWaits(target, code);
        } catch (UnsupportedOperationException | IllegalArgumentException | ReflectiveOperationException e) {
            System.err.println("troupe: a killed actor runs on, as its thread cannot be suspended: " + e.getMessage());
            return;
        }
        Thread.ofPlatform().name("troupe-lock-waits").daemon().start(() -> keepSurveying(waits));
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        // These first calls load all that the later ones need.
        var _ = jvm.isInNativeCode();
        var _ = mayRestHere(threads);
        var _ = hasStirred(threads);
        var _ = waits.now();
        var _ = new RunAllowance(0).looked(List.of(new Wait(0, 0, Claim.LIKELY)), 0, true);
        lookedAtNanos = System.nanoTime();
        for (; runsOn.getAsBoolean(); pause(RUN_FOR)) {
            boolean inIo = isInIo();
            if (!jvm.suspend()) {
                continue;
            }
            boolean stoppable;
            Verdict verdict;
            try {
                // Other native code may be holding off the garbage collector.
                stoppable = (inIo || !jvm.isInNativeCode()) && mayRestHere(threads);
                verdict = stoppable ? rest(threads, waits) : allowance.unstoppable(passedMs());
            } finally {
                jvm.resume();
            }
            if (verdict == Verdict.END_JVM && runsOn.getAsBoolean()) {
                endJvm.accept(
                        stoppable
                                ? "another thread waited for a lock that it did not release"
                                : "it stayed in native code or a class initializer, where it cannot be suspended");
                return;
            }
        }
    }

    private Verdict rest(ThreadMXBean threads, LockWaits waits) {
        for (boolean stirred = hasStirred(threads); runsOn.getAsBoolean(); pause(LOOK_EVERY)) {
            Verdict verdict = allowance.looked(waits.now(), passedMs(), stirred);
            if (verdict != Verdict.REST) {
                return verdict;
            }
        }
        return Verdict.RUN;
    }

    private long passedMs() {
        long ms = (System.nanoTime() - lookedAtNanos) / 1_000_000;
        lookedAtNanos += ms * 1_000_000;
        return Math.min(ms, LONGEST_STEP_MS);
    }

    private boolean hasStirred(ThreadMXBean threads) {
        ThreadInfo info = threads.getThreadInfo(target.threadId());
        long before = timesWaited;
        timesWaited = info == null ? before : info.getWaitedCount() + info.getBlockedCount();
        return timesWaited != before || target.getState() == State.RUNNABLE;
    }

    private void keepSurveying(LockWaits waits) {
        while (runsOn.getAsBoolean()) {
            long startNanos = System.nanoTime();
            try {
                waits.survey();
            } catch (Throwable _) {
                // A thread may end while it is looked at. The last survey stands until the next.
            }
            long tookNanos = System.nanoTime() - startNanos;
            pause(Duration.ofNanos(Math.clamp(SURVEY_ONE_IN * tookNanos, LOOK_EVERY.toNanos(), 1_000_000_000)));
        }
    }

    private boolean isInIo() {
        StackTraceElement[] stack = target.getStackTrace();
        return stack.length > 0
                && (stack[0].getClassName().startsWith("sun.nio.")
                        || stack[0].getClassName().startsWith("java.io."));
    }

    /** Nothing shows that a thread waits for a class to be loaded or initialized. */
    private boolean mayRestHere(ThreadMXBean threads) {
        ThreadInfo info = threads.getThreadInfo(new long[] {target.threadId()}, true, false)[0];
        if (info == null) {
            return false;
        }
        for (StackTraceElement frame : info.getStackTrace()) {
            if (frame.getMethodName().equals("<clinit>")
                    || frame.getMethodName().equals("loadClass")) {
                return false;
            }
        }
        return info.getLockedMonitors().length == 0 || ++tries > CHOOSY_TRIES;
    }

    private static void pause(Duration time) {
        long endNanos = System.nanoTime() + time.toNanos();
        for (long left = time.toNanos(); left > 0; left = endNanos - System.nanoTime()) {
            // A task may interrupt any thread that it can find.
            var _ = Thread.interrupted();
            LockSupport.parkNanos(left);
        }
    }
}
