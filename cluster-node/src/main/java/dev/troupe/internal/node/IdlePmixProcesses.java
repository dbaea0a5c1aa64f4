package dev.troupe.internal.node;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/** Launches come in runs, and a JVM's start costs as much as a small one, so a process that has served one waits for the next. */
final class IdlePmixProcesses {
    private final Duration keptFor;

    /** By the thread that will kill it. */
    private final SequencedMap<Thread, PmixProcess> idle = new LinkedHashMap<>();

    private boolean closed;

    IdlePmixProcesses(Duration keptFor) {
        this.keptFor = keptFor;
    }

    PmixProcess takeOrStart(ProcessBuilder command) throws IOException {
        synchronized (this) {
            for (var each : idle.reversed().entrySet()) {
                Thread timer = each.getKey();
                PmixProcess process = each.getValue();
                if (process.canServe(command)) {
                    idle.remove(timer);
                    timer.interrupt();
                    return process;
                }
            }
        }
        return new PmixProcess(command);
    }

    synchronized void keep(PmixProcess process) {
        if (closed) {
            process.kill();
        } else {
            idle.put(Thread.ofPlatform().name("troupe-pmix-idle").daemon().start(this::expire), process);
        }
    }

    private void expire() {
        try {
            Thread.sleep(keptFor);
            dismiss(Thread.currentThread());
        } catch (InterruptedException _) {
            // The process has been taken, or killed.
        }
    }

    private synchronized void dismiss(Thread timer) {
        PmixProcess process = idle.remove(timer);
        if (process != null) {
            process.kill();
        }
    }

    synchronized void close() {
        closed = true;
        for (Thread timer : List.copyOf(idle.keySet())) {
            timer.interrupt();
            dismiss(timer);
        }
    }
}
