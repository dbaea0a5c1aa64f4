package dev.troupe.internal.node.core;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides which JVM each lease runs in, and when a JVM is no longer needed. */
final class WorkerPool {
    /** How long an isolated worker with no lease stays warm. A shared one stays until its job ends. */
    static final long IDLE_MS = 10_000;

    static final int FROZEN_PROBES = 15;

    private static final String CUDA_DEVICES = "CUDA_VISIBLE_DEVICES";

    private final NodeId node;
    private final List<String> gpuIds;
    private final int mostIdle;
    private final Consumer<NodeEffect> effects;
    private final Map<WorkerId, Worker> table = new LinkedHashMap<>();
    private final Map<Worker.Kind, Worker> shared = new HashMap<>();

    /** What detached actors must have in common to share a JVM. */
    private record Likeness(Code code, Shape shape) {}

    private final Map<Likeness, Worker> ofDetached = new HashMap<>();
    private final SequencedSet<Worker> idle = new LinkedHashSet<>();
    private long started;

    /** A JVM that was started ahead of need. It is in the table only once a lease has it. */
    private NodeEffect.@Nullable StartWorker spare;

    WorkerPool(NodeSpec spec, Consumer<NodeEffect> effects) {
        node = spec.id();
        gpuIds = spec.gpuIds();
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

    /** Finds a JVM for the first lease of a detached actor, whose job has this code. */
    Worker assignDetached(ToLedger.HeldLease lease, Code code) {
        if (lease.shape().profile().isolated()) {
            return assign(lease);
        }
        Worker worker = ofDetached.computeIfAbsent(
                new Likeness(code, lease.shape().with(Constraints.NONE)),
                _ -> start(new Worker.Kind(lease.job(), true, confined(lease)), lease, List.of()));
        worker.tenants.add(lease.job());
        worker.leases.add(lease.id());
        return worker;
    }

    Worker assign(ToLedger.HeldLease lease) {
        Shape shape = lease.shape();
        Worker.Kind kind = new Worker.Kind(lease.job(), shape.actor(), confined(lease));
        long share = shape.resources().get(Amounts.GPU);
        Predicate<Worker> suits = each -> each.kind.equals(kind) && each.gpuShare == share;
        List<Worker> leaving = lease.gpus().isEmpty()
                ? List.of()
                : table.values().stream()
                        .filter(each -> each.leases.isEmpty() && !Collections.disjoint(each.gpus, lease.gpus()))
                        .filter(each -> !(idle.contains(each) && suits.test(each)))
                        .toList();
        leaving.forEach(each -> stop(each, "its GPU was leased again"));
        Worker worker = shape.profile().isolated()
                ? idle.reversed().stream().filter(suits).findFirst().orElseGet(() -> start(kind, lease, leaving))
                : shared.computeIfAbsent(kind, _ -> start(kind, lease, leaving));
        // First, or it might be stopped to make room among the idle.
        idle.remove(worker);
        if (worker.leases.isEmpty() && !shape.profile().isolated()) {
            outdateOthers(worker);
        }
        worker.leases.add(lease.id());
        return worker;
    }

    /** Otherwise a driver that sets a property in a loop would leave a JVM behind in each round. */
    private void outdateOthers(Worker current) {
        current.outdated = false;
        for (Worker other : List.copyOf(shared.values())) {
            if (!other.equals(current)
                    && !other.outdated
                    && other.kind.job().equals(current.kind.job())
                    && other.kind.actors() == current.kind.actors()
                    && other.kind
                            .profile()
                            .withoutInheritedProperties()
                            .equals(current.kind.profile().withoutInheritedProperties())) {
                other.outdated = true;
                if (other.leases.isEmpty()) {
                    rest(other);
                }
            }
        }
    }

    private void rest(Worker worker) {
        idle.add(worker);
        if (idle.size() > mostIdle) {
            stop(idle.getFirst(), "it was idle");
        }
    }

    /** Keeps a JVM to its lease's GPUs and memory. A JVM that has no GPU sees none. */
    private JvmProfile confined(ToLedger.HeldLease lease) {
        JvmProfile profile = lease.shape().profile();
        String devices = lease.gpus().stream().map(gpuIds::get).collect(Collectors.joining(","));
        if (!devices.isEmpty() || !profile.env().containsKey(CUDA_DEVICES)) {
            profile = profile.withEnv(CUDA_DEVICES, devices);
        }
        List<String> options = new ArrayList<>(devices.isEmpty() ? List.of() : List.of("-Dtroupe.gpu-ids=" + devices));
        long bytes = heapBytes(lease);
        if (bytes > 0) {
            options.add("-Xmx" + bytes / 1024 + "k");
        }
        return profile.withJvmOptions(options);
    }

    private static long heapBytes(ToLedger.HeldLease lease) {
        return lease.shape().resources().get(Amounts.MEMORY) / Amounts.ONE;
    }

    private Worker start(Worker.Kind kind, ToLedger.HeldLease lease, List<Worker> predecessors) {
        JvmProfile profile = kind.profile();
        WorkerId running = spare != null && spare.profile().equals(profile.asIsolated()) ? spare.worker() : null;
        WorkerId id = running == null ? nextId() : running;
        Worker worker =
                new Worker(id, kind, lease.gpus(), lease.shape().resources().get(Amounts.GPU));
        worker.heapBytes = heapBytes(lease);
        table.put(id, worker);
        predecessors.forEach(each -> worker.predecessors.add(each.id));
        if (running == null) {
            perform(worker, new NodeEffect.StartWorker(id, kind.job(), profile));
        } else {
            spare = null;
        }
        return worker;
    }

    /** Unique in the cluster without asking anyone, as node ids are random. */
    private WorkerId nextId() {
        return new WorkerId(new SplittableRandom(node.value() + ++started).nextLong() | 1);
    }

    void startSpare(List<String> jvmOptions) {
        spare = new NodeEffect.StartWorker(nextId(), null, new JvmProfile(true, Map.of(CUDA_DEVICES, ""), jvmOptions));
        effects.accept(spare);
    }

    void stopSpare() {
        if (spare != null) {
            effects.accept(new NodeEffect.StopWorker(spare.worker(), false));
            spare = null;
        }
    }

    boolean isSpare(WorkerId id) {
        return spare != null && spare.worker().equals(id);
    }

    void tell(Worker worker, List<? extends Message> messages) {
        perform(worker, new NodeEffect.TellWorker(worker.id, messages));
    }

    private void perform(Worker worker, NodeEffect effect) {
        if (worker.predecessors.isEmpty()) {
            effects.accept(effect);
        } else {
            worker.deferred.add(effect);
        }
    }

    void unassign(Worker worker, LeaseId lease, long nowMs) {
        worker.leases.remove(lease);
        worker.unretriable.remove(lease);
        if (worker.kind.profile().process() || (worker.spoiled && worker.leases.isEmpty())) {
            stop(worker, "its lease ended");
        } else if (worker.leases.isEmpty() && worker.stoppedFor == null) {
            worker.idleSinceMs = nowMs;
            if (worker.kind.profile().isolated() || worker.outdated) {
                rest(worker);
            }
        }
    }

    void spoil(Worker worker) {
        worker.spoiled = true;
        retire(worker);
    }

    /** Stops a worker: in order if nothing runs in it, and otherwise at once. */
    void stop(Worker worker, String reason) {
        stop(worker, reason, worker.leases.isEmpty());
    }

    void stop(Worker worker, String reason, boolean orderly) {
        if (worker.killed || (orderly && worker.stoppedFor != null)) {
            return;
        }
        worker.stoppedFor = worker.stoppedFor == null ? reason : worker.stoppedFor;
        worker.killed = !orderly;
        retire(worker);
        if (!worker.predecessors.isEmpty()) {
            // Only its shell can report its end. It is started with nothing to do, and so never touches its GPUs.
            effects.accept(worker.deferred.getFirst());
            worker.predecessors.clear();
            worker.deferred.clear();
        }
        effects.accept(new NodeEffect.StopWorker(worker.id, orderly));
    }

    /**
     * Returns whether the worker has frozen or thawed. A probe comes about once a second. They are counted, and not timed,
     * as the node may have been paused too.
     */
    boolean probed(Worker worker, boolean alive) {
        if (worker.killed) {
            return false;
        }
        boolean wasAlive = worker.probesFailed == 0;
        worker.probesFailed = alive ? 0 : worker.probesFailed + 1;
        if (worker.probesFailed >= FROZEN_PROBES) {
            stop(worker, "it was frozen: for " + FROZEN_PROBES + " s it neither answered nor ran", false);
        }
        return alive != wasAlive;
    }

    @Nullable
    Worker exited(WorkerId id) {
        Worker worker = table.remove(id);
        if (worker == null) {
            return null;
        }
        retire(worker);
        for (Worker next : worker.gpus.isEmpty() ? List.<Worker>of() : table.values()) {
            if (next.predecessors.remove(id) && next.predecessors.isEmpty()) {
                next.deferred.forEach(effects);
                next.deferred.clear();
            }
        }
        return worker;
    }

    private void retire(Worker worker) {
        idle.remove(worker);
        shared.remove(worker.kind, worker);
        ofDetached.values().remove(worker);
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
