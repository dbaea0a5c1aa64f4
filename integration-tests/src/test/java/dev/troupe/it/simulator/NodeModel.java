package dev.troupe.it.simulator;

import dev.troupe.internal.ledger.LedgerCore;
import dev.troupe.internal.node.core.NodeCore;
import dev.troupe.internal.node.core.NodeEffect;
import dev.troupe.internal.store.core.StoreEvent;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A node: the real core, with its switchboard, its store, its workers and its view of the membership. */
final class NodeModel extends Shell {
    final NodeId id;
    final NodeSpec spec;
    final SimulatedStore store;
    final Timeline.Pipe mailbox;
    final Timeline.Pipe gossip;
    final Map<WorkerId, SimulatedWorker> workers = new LinkedHashMap<>();
    final Map<WorkerId, ProcessModel> processes = new LinkedHashMap<>();
    final Map<JobId, JobModel.Link> links = new LinkedHashMap<>();
    final Set<NodeId> view = new LinkedHashSet<>();
    final Set<NodeId> unreachable = new LinkedHashSet<>();
    private final NodeCore core;

    /** What each frozen worker has been told since. */
    private final Map<WorkerId, List<Message>> frozen = new LinkedHashMap<>();

    /** The last ledger that ran here; null if none has. */
    LedgerModel ledger;

    boolean admitted;
    boolean cutOff;

    /** It has died or has been removed. A node that is cut off runs on for a while after its removal. */
    boolean lost;

    /** It has gone, or is going, in good order. */
    boolean left;

    boolean hasNotice;

    /** No drain may stop its work before this. */
    long deadlineMs = Long.MAX_VALUE;

    /** A request to drain it may be lost, so its work may go on until the latest deadline that was asked for. */
    long latestDeadlineMs;

    NodeModel(World world, NodeSpec spec) {
        super(world);
        this.spec = spec;
        id = spec.id();
        store = new SimulatedStore(world, this);
        mailbox = world.time.pipe();
        gossip = world.time.pipe();
        core = new NodeCore(spec, this::perform);
    }

    @Override
    NodeCore core() {
        return core;
    }

    boolean reaches(NodeModel other) {
        return other.alive && (equals(other) || !(cutOff || other.cutOff));
    }

    void tell(Consumer<NodeCore> call) {
        mailbox.send(0, () -> input(() -> call.accept(core)));
    }

    void route(Frame frame) {
        if (alive) {
            world.network.send(this, frame);
        }
    }

    void arrived(Frame frame) {
        if (!alive) {
            return;
        }
        switch (frame.to()) {
            case NodeId _
            when frame.from() instanceof RecordId record && record.kind() == RecordId.Kind.DURABLE ->
                world.durable.arrived(this, frame);
            case NodeId _ -> receive(frame);
            case JobId job when links.containsKey(job) -> links.get(job).toJob(frame);
            case LedgerId _ when ledger != null -> ledger.receive(frame);
            case RecordId _ when equals(world.membership.ledgerHost()) -> world.records.receive(frame);
            default -> {}
        }
    }

    private void perform(NodeEffect effect) {
        switch (effect) {
            case NodeEffect.Send send -> send(send.frame());
            case NodeEffect.StartWorker start
            when start.profile().process() ->
                processes.put(start.worker(), new ProcessModel(world, this, start.worker()));
            case NodeEffect.StopWorker stop
            when processes.containsKey(stop.worker()) -> stop(processes.get(stop.worker()));
            case NodeEffect.TellWorker tell
            when processes.containsKey(tell.worker()) -> {
                ProcessModel process = processes.get(tell.worker());
                process.tell(() -> tell.messages().forEach(process.core::receive));
            }
            case NodeEffect.StartWorker start ->
                workers.put(start.worker(), new SimulatedWorker(world, this, start.worker(), start.profile()));
            case NodeEffect.StopWorker stop
            when frozen.remove(stop.worker()) != null ->
                workers.get(stop.worker()).crash();
            case NodeEffect.TellWorker tell
            when frozen.containsKey(tell.worker()) -> frozen.get(tell.worker()).addAll(tell.messages());
            case NodeEffect.StopWorker stop -> stop(workers.get(stop.worker()), stop.orderly());
            case NodeEffect.TellWorker tell -> workers.get(tell.worker()).tell(tell.messages());
            case NodeEffect.FetchCode fetch -> fetchCode(fetch.job());
            case NodeEffect.Free free -> store.free(free.blob());
            case NodeEffect.Promote promote -> store.post(new StoreEvent.Promoted(promote.blob()));
            case NodeEffect.FreeAll all -> store.endJob(all.job());
            case NodeEffect.HostJob order -> JobModel.host(world, this, order);
            case NodeEffect.Admitted _ -> admitted = true;
            case NodeEffect.DismissDrivers _ -> links.values().forEach(JobModel.Link::dismiss);
            case NodeEffect.Adopt adopt -> store.adopt(adopt.order());
            case NodeEffect.KeepState keep -> store.keep(keep.order());
            case NodeEffect.DropState drop -> world.departures.keptStates.remove(drop.state());
            case NodeEffect.Provision provision -> world.provider.order(this, provision.order());
            case NodeEffect.Leave _ -> world.departures.leave(this);
            case NodeEffect.Answer answer -> world.departures.answers.add((QueryResult.Drained) answer.finding());
            case NodeEffect.ReportStore _, NodeEffect.Measure _, NodeEffect.ResumeOutput _, NodeEffect.KillCommand _ ->
                throw new AssertionError("nobody asked for " + effect);
        }
    }

    /** A drain may release a bundle in the very step that reserves it, where no check sees it held. */
    private void send(Frame frame) {
        for (Message message : frame.messages()) {
            if (message instanceof ToLedger.BundleHeld(BundleId bundle)) {
                world.history.groups.get(bundle.group()).held.add(bundle.index());
            }
        }
        route(frame);
    }

    private void stop(SimulatedWorker worker, boolean orderly) {
        worker.evicted = isOverdue() && core.isCordoned() && !core.leases().isEmpty();
        world.departures.overrun += worker.evicted ? 1 : 0;
        world.time.after(world.dice.between(0, orderly ? 200 : 20), worker::stop);
    }

    private void stop(ProcessModel process) {
        world.departures.overrun +=
                isOverdue() && core.isCordoned() && !core.leases().isEmpty() ? 1 : 0;
        process.tell(process.core::dismiss);
    }

    boolean isFrozen(WorkerId worker) {
        return frozen.containsKey(worker);
    }

    /** The worker hears nothing and fails so many probes, unless it is killed first. What it runs goes on. */
    void freeze(SimulatedWorker worker, int probes) {
        if (worker.alive && frozen.putIfAbsent(worker.id, new ArrayList<>()) == null) {
            world.history.event(worker + " freezes");
            probe(worker, probes);
        }
    }

    private void probe(SimulatedWorker worker, int failuresLeft) {
        world.time.after(1000, () -> {
            if (!worker.alive || !frozen.containsKey(worker.id)) {
                return;
            }
            tell(node -> node.workersProbed(Map.of(worker.id, failuresLeft == 0)));
            if (failuresLeft == 0) {
                worker.tell(frozen.remove(worker.id));
            } else {
                probe(worker, failuresLeft - 1);
            }
        });
    }

    void mayBeDrainedWithin(long graceMs) {
        deadlineMs = Math.min(deadlineMs, world.nowMs() + graceMs);
        latestDeadlineMs = Math.max(latestDeadlineMs, world.nowMs() + graceMs);
    }

    boolean isSurelyOverdue() {
        return isOverdue() && world.nowMs() >= latestDeadlineMs;
    }

    boolean isOverdue() {
        return world.nowMs() >= deadlineMs;
    }

    private void fetchCode(JobId job) {
        if (job != null && world.isStormy() && world.dice.chance(world.scenario.loss())) {
            tell(node -> node.codeFailed(job, "the source did not answer", world.nowMs()));
        } else if (job != null) {
            world.time.after(world.dice.between(0, 10), () -> tell(node -> node.codeFetched(job, List.of())));
        }
    }

    void sawUp(NodeId member) {
        view.add(member);
        core.memberUp(member);
        tellLedger(role -> role.memberUp(member, world.nowMs()));
    }

    void sawRemoved(NodeId member) {
        view.remove(member);
        unreachable.remove(member);
        tell(node -> node.memberRemoved(member));
        tellLedger(role -> role.memberRemoved(member, world.nowMs()));
    }

    void sawReachability(NodeId member, boolean reachable) {
        if (reachable ? unreachable.remove(member) : unreachable.add(member)) {
            tellLedger(role -> role.reachabilityChanged(member, reachable, world.nowMs()));
        }
    }

    private void tellLedger(Consumer<LedgerCore> call) {
        if (ledger != null) {
            ledger.input(() -> call.accept(ledger.core()));
        }
    }

    /** Whatever is here, or comes to be, is lost to the cluster. */
    void giveUp() {
        if (!lost && !left) {
            lost = true;
            world.history.processesLost++;
            store.giveUp();
        }
    }

    void die() {
        if (alive) {
            world.history.event(this + " dies");
            giveUp();
            alive = false;
            if (ledger != null) {
                ledger.alive = false;
            }
            workers.values().forEach(SimulatedWorker::stop);
            List.copyOf(links.values()).forEach(link -> link.close(0));
        }
    }

    @Override
    public String toString() {
        return spec.name();
    }
}
