package dev.troupe.internal.node.core;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.WorkerId;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.SequencedSet;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides which JVM each lease runs in, and when a JVM is no longer needed. */
final class Workers {
    /** How long an isolated worker with no lease stays warm. A shared one stays until its job ends. */
    static final long IDLE_MS = 10_000;

    private final NodeId node;
    private final int mostIdle;
    private final Consumer<NodeEffect> effects;
    private final Map<WorkerId, Worker> table = new LinkedHashMap<>();
    private final Map<Worker.Kind, Worker> shared = new HashMap<>();
    private final SequencedSet<Worker> idle = new LinkedHashSet<>();
    private long started;

    Workers(NodeSpec spec, Consumer<NodeEffect> effects) {
        node = spec.id();
        mostIdle = (int) Math.max(4, spec.total().toResources().get(Amounts.CPU));
        this.effects = effects;
    }

    Collection<Worker> all() {
        return table.values();
    }

    @Nullable
    Worker find(WorkerId id) {
        return table.get(id);
    }

    Worker assign(LeaseId lease, JobId job, Shape shape) {
        Worker.Kind kind = new Worker.Kind(job, shape.actor(), shape.profile());
        Worker worker = shape.profile().isolated()
                ? idle.reversed().stream()
                        .filter(each -> each.kind.equals(kind))
                        .findFirst()
                        .orElseGet(() -> start(kind))
                : shared.computeIfAbsent(kind, this::start);
        idle.remove(worker);
        worker.leases.add(lease);
        return worker;
    }

    private Worker start(Worker.Kind kind) {
        // Unique in the cluster without asking anyone, as node ids are random.
        Worker worker = new Worker(new WorkerId(new SplittableRandom(node.value() + ++started).nextLong() | 1), kind);
        table.put(worker.id, worker);
        effects.accept(new NodeEffect.StartWorker(worker.id, kind.profile()));
        return worker;
    }

    void unassign(Worker worker, LeaseId lease, long nowMs) {
        worker.leases.remove(lease);
        if (worker.leases.isEmpty() && worker.kind.profile().isolated() && worker.stoppedFor == null) {
            worker.idleSinceMs = nowMs;
            idle.add(worker);
            if (idle.size() > mostIdle) {
                stop(idle.getFirst(), "it was idle");
            }
        }
    }

    void stop(Worker worker, String reason) {
        if (worker.stoppedFor == null) {
            worker.stoppedFor = reason;
            retire(worker);
            effects.accept(new NodeEffect.StopWorker(worker.id));
        }
    }

    @Nullable
    Worker exited(WorkerId id) {
        Worker worker = table.remove(id);
        if (worker != null) {
            retire(worker);
        }
        return worker;
    }

    private void retire(Worker worker) {
        idle.remove(worker);
        shared.remove(worker.kind, worker);
    }

    void tick(long nowMs) {
        while (!idle.isEmpty() && nowMs - idle.getFirst().idleSinceMs >= IDLE_MS) {
            stop(idle.getFirst(), "it was idle");
        }
    }

    boolean busy() {
        return !idle.isEmpty();
    }
}
