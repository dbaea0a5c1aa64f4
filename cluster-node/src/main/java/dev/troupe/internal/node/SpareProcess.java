package dev.troupe.internal.node;

import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One process that is started ahead of its use, and killed if that does not come in time. It must exit when its input ends. */
final class SpareProcess {
    private final Duration keptFor;
    private @Nullable Waiting waiting;

    private record Waiting(ProcessBuilder command, Process process) {}

    SpareProcess(Duration keptFor) {
        this.keptFor = keptFor;
    }

    /** Starts one unless one is waiting. It does not wait for that. */
    void prepare(ProcessBuilder command) {
        Thread.ofPlatform().name("troupe-spare").daemon().start(() -> {
            try {
                Waiting own = start(command);
                if (own != null) {
                    Thread.sleep(keptFor);
                    dismiss(own);
                }
            } catch (IOException | InterruptedException _) {
                // Whoever needs one starts it, and hears why that fails.
            }
        });
    }

    private synchronized @Nullable Waiting start(ProcessBuilder command) throws IOException {
        if (waiting != null) {
            return null;
        }
        waiting = new Waiting(command, command.start());
        return waiting;
    }

    private synchronized void dismiss(Waiting late) {
        if (late.equals(waiting)) {
            waiting = null;
            late.process.destroyForcibly();
        }
    }

    Process takeOrStart(ProcessBuilder command) throws IOException {
        synchronized (this) {
            Waiting ready = waiting;
            if (ready != null
                    && ready.process.isAlive()
                    && ready.command.command().equals(command.command())
                    && ready.command.environment().equals(command.environment())) {
                waiting = null;
                return ready.process;
            } else if (ready != null) {
                dismiss(ready);
            }
        }
        return command.start();
    }
}
