package dev.troupe.internal.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.troupe.internal.channel.Core;
import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A Job core among a ledger and nodes that say only what a test has them say. */
final class Rig {
    static final JobId JOB = new JobId(1);
    static final LedgerId LEDGER = new LedgerId(1, new NodeId(100));
    static final Shape CPU = new Shape(new Amounts(Map.of(Amounts.CPU, 10_000L)), false, JvmProfile.SHARED);

    /** A lease, as its node and its worker know it. */
    record LeasedWorker(LeaseId lease, NodeId node, WorkerId worker) {}

    final JobCore core;

    /** What the driver has been told. */
    final Map<RefId, List<Outcome>> outcomes = new HashMap<>();

    /** All else that the job has told anyone. */
    final List<Message> told = new ArrayList<>();

    private final Map<Address, Endpoint> peers = new LinkedHashMap<>();
    private final Deque<Frame> network = new ArrayDeque<>();
    private long nowMs = 1;
    private long lastNumber;

    Rig(long lineageBytes) {
        this(lineageBytes, 1 << 30);
    }

    Rig(long lineageBytes, long queueBytes) {
        core = new JobCore(
                new JobSettings(JOB, new Code(List.of()), JvmProfile.SHARED, true, lineageBytes, 1 << 30)
                        .withQueueBytes(queueBytes),
                network::add,
                message -> {
                    if (message instanceof ToProcess.Resolved resolved) {
                        outcomes.computeIfAbsent(resolved.id(), _ -> new ArrayList<>())
                                .add(resolved.outcome());
                    } else {
                        told.add(message);
                    }
                });
        core.attached(new DriverRoute(LEDGER.node(), 1), nowMs);
        from(LEDGER.node(), new ToJob.LedgerIs(LEDGER));
    }

    static Payload.Inline value(int value) {
        return new Payload.Inline(new byte[] {(byte) value}, List.of());
    }

    static TaskOptions retries(int retries) {
        return new TaskOptions(CPU, retries, List.of(), 0, null, 0);
    }

    RefId mint(WorkerId origin) {
        return new RefId(JOB.value(), origin.value(), ++lastNumber);
    }

    static FromProcess.Submit task(RefId id, TaskOptions options, AttemptId parent, RefId... arguments) {
        Invocation invocation = new Invocation(value(0), List.of(arguments), Invocation.Form.VALUE, "App.java");
        return new FromProcess.Submit(id, invocation, 1, List.of(), options, parent);
    }

    RefId submit(TaskOptions options, RefId... arguments) {
        RefId id = mint(WorkerId.DRIVER);
        driver(task(id, options, null, arguments));
        return id;
    }

    /** Has the first attempt at a parent submit a child. */
    RefId submitChild(LeasedWorker leased, RefId parent) {
        RefId id = mint(leased.worker);
        worker(leased, task(id, retries(3), new AttemptId(parent, 0)));
        return id;
    }

    LeasedWorker lease(int node, int worker, Shape shape) {
        LeasedWorker leased = new LeasedWorker(new LeaseId(1, ++lastNumber), new NodeId(node), new WorkerId(worker));
        from(
                leased.node,
                new ToJob.Greeting(new NodeSpec(
                        leased.node, "node-" + node, "", 0, false, shape.resources(), Map.of(), List.of(), null)));
        from(leased.node, new ToJob.Leased(leased.lease, shape, leased.worker));
        return leased;
    }

    /** Returns a lease on node 1 that an earlier task has left idle. */
    LeasedWorker idleLease() {
        RefId earlier = submit(retries(1));
        LeasedWorker leased = lease(1, 1, CPU);
        finish(leased, earlier, Payload.NOTHING);
        driver(new FromProcess.Release(earlier, 1));
        outcomes.remove(earlier);
        return leased;
    }

    void finish(LeasedWorker leased, RefId task, Outcome outcome) {
        worker(leased, new FromProcess.Finished(leased.lease, task, List.of(outcome), 10));
    }

    /** Has a worker write a large value to its node's store. */
    Payload.Stored write(LeasedWorker leased) {
        BlobId blob = new BlobId(JOB, leased.worker, ++lastNumber);
        worker(leased, new FromProcess.Writing(blob, leased.node));
        return new Payload.Stored(blob, 100_000, List.of(), List.of(leased.node));
    }

    void crash(LeasedWorker leased) {
        from(leased.node, new ToJob.WorkerLost(leased.worker, "it exited", ToJob.Loss.CRASHED));
    }

    void driver(FromProcess message) {
        core.fromDriver(message, nowMs);
        exchange();
    }

    void worker(LeasedWorker leased, FromProcess message) {
        from(leased.node, new ToJob.FromWorker(leased.worker, List.of(message)));
    }

    void from(Address address, ToJob message) {
        peer(address).send(JOB, message);
        peer(address).flush(nowMs);
        exchange();
    }

    void pass(long ms) {
        for (long end = nowMs + ms; nowMs < end; ) {
            nowMs += Core.TICK_MS;
            core.tick(nowMs);
            peers.values().forEach(peer -> peer.tick(nowMs));
            exchange();
        }
    }

    private Endpoint peer(Address address) {
        Endpoint peer = peers.computeIfAbsent(address, _ -> new Endpoint(address, network::add));
        peer.route(JOB, new DriverRoute(LEDGER.node(), 1));
        return peer;
    }

    void exchange() {
        for (core.flush(nowMs); !network.isEmpty(); core.flush(nowMs)) {
            Frame frame = network.remove();
            if (frame.to().equals(JOB)) {
                core.receive(frame, nowMs);
                continue;
            }
            for (Message message : peer(frame.to()).receive(frame, nowMs)) {
                told.addAll(message instanceof ToNode.Deliver delivery ? delivery.messages() : List.of(message));
            }
        }
    }

    <T> List<T> told(Class<T> type) {
        return told.stream().filter(type::isInstance).map(type::cast).toList();
    }

    List<RefId> sentTo(LeasedWorker leased) {
        return told(ToProcess.Run.class).stream()
                .filter(run -> run.lease().equals(leased.lease))
                .map(ToProcess.Run::id)
                .toList();
    }

    int demandFor(Shape shape) {
        return told(ToLedger.Demand.class).stream()
                .filter(demand -> demand.shape().equals(shape))
                .reduce(0, (_, demand) -> demand.leases(), (_, last) -> last);
    }

    /** Returns how a ref has failed, which the driver must have been told exactly once. */
    Failure.Kind failureOf(RefId id) {
        assertEquals(1, outcomes.getOrDefault(id, List.of()).size());
        return assertInstanceOf(Failure.class, outcomes.get(id).getFirst()).kind();
    }

    /** Releases the driver's refs, and claims that nothing at all is left. */
    void assertEmptyAfterRelease() {
        List.copyOf(outcomes.keySet()).forEach(id -> driver(new FromProcess.Release(id, 1)));
        pass(6000);
        assertEquals(List.of(), core.inspect().leftovers());
        assertFalse(core.busy());
    }
}
