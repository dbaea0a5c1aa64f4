package dev.troupe.internal.node.core;

import dev.troupe.internal.wire.WorkerId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Tells a worker that was pre-empted from one that crashed. Slurm and systemd send SIGTERM to all of a node's processes,
 * in no order. So the end of a worker that died of it is held back until the node has had time to get its own.
 */
final class Preemption {
    static final long NOTICE_WAIT_MS = 2_000;

    private final WorkerPool workers;
    private final BiConsumer<WorkerId, WorkerExit> exits;
    private final Map<WorkerId, WorkerExit> held = new LinkedHashMap<>();
    private final Map<WorkerId, Long> deadlinesMs = new LinkedHashMap<>();
    private boolean noticed;

    Preemption(WorkerPool workers, BiConsumer<WorkerId, WorkerExit> exits) {
        this.workers = workers;
        this.exits = exits;
    }

    /** Passes the exit on, now or at a later tick. */
    void workerExited(WorkerId id, WorkerExit exit) {
        if (held.containsKey(id)) {
            return;
        }
        Worker worker = workers.find(id);
        if (worker == null
                || worker.stoppedFor != null
                || worker.leases.isEmpty()
                || exit.cause() != WorkerExit.Cause.SIGTERM) {
            exits.accept(id, exit);
        } else if (noticed) {
            worker.evicted = true;
            worker.stoppedFor = "its node was told to stop";
            exits.accept(id, exit);
        } else {
            workers.spoil(worker);
            held.put(id, exit);
        }
    }

    void noticeGiven() {
        noticed = true;
        Map<WorkerId, WorkerExit> preempted = new LinkedHashMap<>(held);
        held.clear();
        deadlinesMs.clear();
        preempted.forEach(this::workerExited);
    }

    void tick(long nowMs) {
        for (WorkerId id : List.copyOf(held.keySet())) {
            if (nowMs >= deadlinesMs.computeIfAbsent(id, _ -> nowMs + NOTICE_WAIT_MS)) {
                deadlinesMs.remove(id);
                exits.accept(id, held.remove(id));
            }
        }
    }

    boolean busy() {
        return !held.isEmpty();
    }
}
