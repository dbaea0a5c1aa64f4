package dev.troupe.internal.node;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Launches come in runs, and a JVM's start costs as much as a small one, so a process that has served one waits for the next. */
final class IdlePmixProcesses {
    private final Duration keptFor;
    private final List<Wait> waits = new ArrayList<>();

    /** @param number tells a process's waits apart */
    private record Wait(PmixProcess process, long number) {}

    private long count;

    IdlePmixProcesses(Duration keptFor) {
        this.keptFor = keptFor;
    }

    PmixProcess takeOrStart(ProcessBuilder command) throws IOException {
        synchronized (this) {
            for (int i = waits.size() - 1; i >= 0; i--) {
                if (waits.get(i).process.canServe(command)) {
                    return waits.remove(i).process;
                }
            }
        }
        return new PmixProcess(command);
    }

    synchronized void keep(PmixProcess process) {
        Wait wait = new Wait(process, ++count);
        waits.add(wait);
        CompletableFuture.delayedExecutor(keptFor.toMillis(), TimeUnit.MILLISECONDS)
                .execute(() -> dismiss(wait));
    }

    private synchronized void dismiss(Wait wait) {
        if (waits.remove(wait)) {
            var _ = wait.process.kill();
        }
    }
}
