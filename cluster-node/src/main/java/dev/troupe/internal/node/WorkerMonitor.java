package dev.troupe.internal.node;

import dev.troupe.internal.node.core.MemoryUse;
import dev.troupe.internal.node.core.RunningCommand;
import dev.troupe.internal.process.PidFiles;
import dev.troupe.internal.wire.WorkerId;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The thread that reads the node's memory and probes its workers, for the Node core to judge. */
final class WorkerMonitor implements AutoCloseable {
    private static final Duration PERIOD = Duration.ofMillis(100);
    private static final Duration PROBE_PERIOD = Duration.ofSeconds(1);
    private static final int READINGS_AHEAD = 20;

    /** How long a danger is taken to last, as programs take their memory in bursts. */
    private static final int READINGS_TO_CALM = 10;

    private final WorkerSupervisor supervisor;
    private final Consumer<NodeActor.Input> node;
    private final Thread thread;
    private @Nullable MemoryUse last;
    private int alarmed;

    WorkerMonitor(WorkerSupervisor supervisor, Consumer<NodeActor.Input> node) {
        this.supervisor = supervisor;
        this.node = node;
        Path proc = Boolean.parseBoolean(System.getProperty("troupe.watch-memory", "true"))
                ? Path.of(System.getProperty("troupe.proc", "/proc"))
                : null;
        thread = Thread.ofPlatform().name("troupe-monitor").daemon().unstarted(() -> run(proc));
        thread.start();
    }

    private void run(@Nullable Path proc) {
        MemoryGauge gauge = proc == null ? null : new MemoryGauge(proc);
        try {
            long probeAtNanos = System.nanoTime() + PROBE_PERIOD.toNanos();
            while (true) {
                if (!supervisor.busyness.isBusy() && alarmed == 0) {
                    last = null;
                    supervisor.busyness.await(Duration.ofNanos(probeAtNanos - System.nanoTime()));
                }
                if (supervisor.busyness.isBusy() || alarmed > 0) {
                    Thread.sleep(PERIOD);
                }
                if (gauge != null) {
                    readMemory(gauge);
                }
                if (System.nanoTime() - probeAtNanos >= 0) {
                    probeAtNanos = System.nanoTime() + PROBE_PERIOD.toNanos();
                    probe();
                }
            }
        } catch (InterruptedException e) {
            // The node is closing.
        }
    }

    private void readMemory(MemoryGauge gauge) {
        // Listed first, so that a reading that counts a dying worker's memory also names that worker.
        Map<Long, WorkerId> byPid = supervisor.byPid();
        MemoryUse use = byPid.isEmpty() ? null : gauge.read().orElse(null);
        if (use != null && use.runsOutWithin(READINGS_AHEAD, last == null ? use : last)) {
            alarmed = READINGS_TO_CALM;
            Map<Long, Long> held = ProcessTable.bytesHeld();
            Map<WorkerId, Long> bytes = new LinkedHashMap<>();
            byPid.forEach((pid, worker) -> bytes.put(worker, held.getOrDefault(pid, 0L)));
            List<RunningCommand> commands = supervisor.jvms().stream()
                    .flatMap(worker -> PidFiles.listedIn(worker.folder).stream()
                            .filter(held::containsKey)
                            .map(pid -> new RunningCommand(worker.id, pid, held.getOrDefault(pid, 0L))))
                    .toList();
            node.accept((core, nowMs) -> core.memoryRunsOut(use, bytes, commands, nowMs));
        } else if (alarmed > 0 && --alarmed == 0) {
            node.accept((core, _) -> core.memoryIsAmple());
        }
        last = use;
    }

    private void probe() {
        Map<WorkerId, Boolean> alive = new LinkedHashMap<>();
        supervisor.jvms().forEach(worker -> alive.put(worker.id, worker.probe()));
        if (!alive.isEmpty()) {
            node.accept((core, _) -> core.workersProbed(alive));
        }
    }

    @Override
    public void close() {
        thread.interrupt();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
