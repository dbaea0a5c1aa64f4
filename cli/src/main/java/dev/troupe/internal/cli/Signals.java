package dev.troupe.internal.cli;

import dev.troupe.internal.gang.Gang;
import dev.troupe.internal.launch.RankLauncher;
import dev.troupe.internal.link.Clock;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Takes this process's signals, such as to pass a launcher's on to its ranks, for as long as it is open. */
final class Signals implements AutoCloseable {
    private static final List<String> FORWARDED = List.of("USR1", "USR2", "ABRT", "ALRM", "CONT");

    /** Each with the code that a shell reports for it. Ranks get the signal, and then two seconds before SIGKILL. */
    private static final Map<String, Integer> ENDING = Map.of("HUP", 129, "INT", 130, "TERM", 143);

    private final List<Runnable> restorations = new ArrayList<>();

    Signals(RankLauncher launcher) {
        FORWARDED.forEach(name -> handle(name, () -> launcher.tell(gang -> gang.signal(name))));
        ENDING.forEach((name, code) -> handle(name, () -> {
            launcher.tell(gang -> gang.fail(new Gang.Result(code, "", false), name, Clock.nowMs()));
            leaveSoon(code);
        }));
        // A rank has no terminal, so the system would ignore its SIGTSTP.
        handle(
                "TSTP",
                () -> launcher.tell(gang -> {
                    gang.signal("STOP");
                    Thread.ofPlatform().daemon().start(Signals::stopThisProcess);
                }));
    }

    private Signals() {}

    /** Interrupts a thread at the first signal that asks this process to end, and exits at the second. It sets the code to exit with. */
    static Signals interrupting(Thread thread, AtomicInteger exitCode) {
        Signals signals = new Signals();
        ENDING.forEach((name, code) -> signals.handle(name, () -> {
            if (exitCode.getAndSet(code) != 0) {
                System.exit(code);
            }
            thread.interrupt();
        }));
        return signals;
    }

    /** Whoever reads our output may have stopped, or a node may be silent. The job's end then kills the ranks. */
    private static void leaveSoon(int code) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2 * Gang.GRACE_MS));
        System.exit(code);
    }

    /** The pause lets the ranks' signals leave first. */
    private static void stopThisProcess() {
        try {
            var _ = new ProcessBuilder(
                            "/bin/sh",
                            "-c",
                            "sleep 0.2; kill -s STOP " + ProcessHandle.current().pid())
                    .start();
        } catch (IOException e) {
            System.err.println("troupe: the ranks are stopped, but this process cannot be: " + e.getMessage());
        }
    }

    /** Goes by reflection, as the compiler's warning about {@code sun.misc.Signal} cannot be turned off. */
    private void handle(String name, Runnable action) {
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Method install = signalType.getMethod("handle", signalType, handlerType);
            Object signal = signalType.getConstructor(String.class).newInstance(name);
            Object handler =
                    Proxy.newProxyInstance(handlerType.getClassLoader(), new Class<?>[] {handlerType}, (_, _, _) -> {
                        action.run();
                        return null;
                    });
            Object previous = install.invoke(null, signal, handler);
            restorations.add(() -> {
                try {
                    install.invoke(null, signal, previous);
                } catch (ReflectiveOperationException e) {
                    // Ours stays, and tells a launcher that has gone.
                }
            });
        } catch (ReflectiveOperationException e) {
            // This JVM keeps the signal for itself.
        }
    }

    @Override
    public void close() {
        restorations.forEach(Runnable::run);
    }
}
