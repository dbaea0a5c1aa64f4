package dev.troupe.internal.node.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.channel.Core;
import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeUse;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Owns a node's resources, leases and workers, and has the last word on them: it takes a lease only if it fits. It
 * stores nothing. It reports what it holds to each new ledger, and if it fails, the node ends.
 */
public final class NodeCore implements Core {
    private static final int REMOVALS_REMEMBERED = 256;
    private static final String ENDED_EARLIER = "its driver was away for too long";

    private final NodeSpec spec;
    private final Consumer<NodeEffect> effects;
    private final Endpoint endpoint;
    private final NodeLeases leases;
    private final WorkerPool workers;
    private final NodeJobs nodeJobs;
    private final NodeDrain nodeDrain;
    private final Preemption preemption;
    private final MemoryGuard memory;
    private final NamedActors namedActors;

    /** A worker is here once for each piece of its output that its shell has not been answered for. */
    private final List<Worker> heldBack = new ArrayList<>();

    /** The copies of detached actors' states that are in this head's store, each with its original. */
    private final Map<BlobId, BlobId> stateCopies = new LinkedHashMap<>();

    private boolean admitted;
    private final BoundedMap<NodeId, Boolean> removed = new BoundedMap<>(REMOVALS_REMEMBERED);
    private final Map<Long, Query> inquiries = new LinkedHashMap<>();

    public NodeCore(NodeSpec spec, Consumer<NodeEffect> effects) {
        this.spec = spec;
        this.effects = effects;
        endpoint = new Endpoint(spec.id(), frame -> effects.accept(new NodeEffect.Send(frame)));
        leases = new NodeLeases(spec.total(), endpoint);
        workers = new WorkerPool(spec, effects);
        nodeJobs = new NodeJobs(spec, endpoint, workers, effects);
        preemption = new Preemption(workers, this::reportExit);
        memory = new MemoryGuard(endpoint, workers, effects);
        namedActors = new NamedActors(spec.id(), endpoint, leases::contains, effects);
        nodeDrain = new NodeDrain(spec, endpoint, leases, workers, nodeJobs, effects);
    }

    public List<ToLedger.HeldLease> leases() {
        return leases.all().stream().map(NodeLeases.Lease::held).toList();
    }

    public boolean hasLeases() {
        return !leases.all().isEmpty();
    }

    public List<ToLedger.HeldBundle> bundles() {
        return leases.bundles();
    }

    /** Returns the leases that are being given back, because a lender has resumed. */
    public List<LeaseId> recalled() {
        return leases.all().stream()
                .filter(lease -> lease.recalled)
                .map(lease -> lease.id)
                .toList();
    }

    public boolean isCordoned() {
        return nodeDrain.isCordoned();
    }

    public void driverAttached(JobId job, int attachment) {
        DriverRoute route = new DriverRoute(spec.id(), attachment);
        if (endpoint.isGone(job)) {
            endpoint.post(job, route, new ToJob.Ended(ENDED_EARLIER));
            return;
        }
        boolean hasTold = tellsOfRemovals();
        nodeJobs.of(job, route);
        if (!hasTold) {
            tellRemovals();
        }
        if (nodeDrain.isCordoned()) {
            effects.accept(new NodeEffect.DismissDrivers());
        }
        LedgerId ledger = endpoint.ledger();
        if (ledger != null) {
            endpoint.send(job, new ToJob.LedgerIs(ledger));
        }
    }

    public void driverDetached(JobId job, int attachment, long graceMs) {
        ToLedger.Detached detached = new ToLedger.Detached(job, new DriverRoute(spec.id(), attachment), graceMs);
        NodeJob nodeJob = nodeJobs.find(job);
        if (nodeJob != null && attachment >= nodeJob.route.attachment()) {
            nodeJob.detached = detached;
        }
        endpoint.tellLedger(detached);
    }

    public void memberUp(NodeId node) {
        namedActors.members.add(node);
    }

    public void memberRemoved(NodeId node) {
        namedActors.members.remove(node);
        removed.put(node, true);
        if (tellsOfRemovals()) {
            endpoint.tellLedger(new ToLedger.Removed(node));
        }
    }

    /**
     * A new ledger may never have known a member that jobs or the autoscaler still count on, and waits ten seconds for it
     * unless it is told. If every node told it, each death would cost a message from each.
     */
    private boolean tellsOfRemovals() {
        return spec.head()
                || nodeJobs.all().stream().anyMatch(job -> job.route.node().equals(spec.id()));
    }

    private void tellRemovals() {
        if (tellsOfRemovals()) {
            removed.keys().forEach(node -> endpoint.tellLedger(new ToLedger.Removed(node)));
        }
    }

    public void fromWorker(WorkerId id, List<Message> messages) {
        Worker worker = workers.find(id);
        if (worker == null) {
            return;
        }
        List<FromProcess> batch = new ArrayList<>(messages.size());
        JobId batchFor = worker.owner();
        long weight = 0;
        for (Message message : messages) {
            JobId job = message instanceof LinkMessage.Guest guest ? guest.job() : worker.owner();
            FromProcess report = (FromProcess) (message instanceof LinkMessage.Guest guest ? guest.message() : message);
            if (report instanceof FromProcess.Blocked blocked) {
                leases.lend(blocked.lease(), blocked.blocked());
            } else if (report instanceof FromProcess.Spoiled) {
                workers.spoil(worker);
                worker.leases.forEach(leases::recall);
            }
            if (!batch.isEmpty() && (!job.equals(batchFor) || weight >= Payload.INLINE_BYTES)) {
                endpoint.send(batchFor, new ToJob.FromWorker(id, batch));
                batch = new ArrayList<>();
                weight = 0;
            }
            batchFor = job;
            batch.add(report);
            weight += report.weight();
        }
        endpoint.send(batchFor, new ToJob.FromWorker(id, batch));
    }

    /** Passes on what the JVM itself or a child process wrote. More is read only while its job keeps up. */
    public void workerWrote(WorkerId id, boolean error, String text) {
        Worker worker = workers.find(id);
        if (worker != null) {
            fromWorker(id, List.of(new LinkMessage.Guest(worker.job(), new FromProcess.Printed(null, error, text))));
            heldBack.add(worker);
        } else if (workers.isSpare(id)) {
            effects.accept(new NodeEffect.ResumeOutput(id));
        }
    }

    /** Starts a worker before any lease needs one. The first with just these options, and no variables or GPUs, gets it. */
    public void startSpareWorker(List<String> jvmOptions) {
        workers.startSpare(jvmOptions);
    }

    /** Stops that worker, unless a lease has got it. */
    public void stopSpareWorker() {
        workers.stopSpare();
    }

    public void workersProbed(Map<WorkerId, Boolean> alive) {
        alive.forEach((id, lives) -> {
            Worker worker = workers.find(id);
            if (worker != null && workers.probed(worker, lives)) {
                worker.tenants.forEach(job -> endpoint.send(job, new ToJob.Frozen(id, !lives)));
            }
        });
    }

    /** Memory is short, or soon will be. The map has what each worker holds, with its descendants. */
    public void memoryRunsOut(MemoryUse use, Map<WorkerId, Long> bytes, List<RunningCommand> commands, long nowMs) {
        memory.runningOut(use, bytes, commands, nowMs);
    }

    public void memoryIsAmple() {
        memory.ample();
    }

    public @Nullable Drain drain() {
        return nodeDrain.drain();
    }

    /** A worker has exited, and all that it said has been passed on. */
    public void workerExited(WorkerId id, WorkerExit exit) {
        if (workers.isSpare(id)) {
            workers.stopSpare();
        }
        preemption.workerExited(id, exit);
    }

    private void reportExit(WorkerId id, WorkerExit exit) {
        Worker worker = workers.exited(id);
        if (worker == null) {
            return;
        }
        ToJob.Loss loss = worker.leases.isEmpty()
                ? ToJob.Loss.IDLE
                : worker.evicted
                        ? ToJob.Loss.EVICTED
                        : exit.cause() == WorkerExit.Cause.KILLED_ACTOR
                                ? ToJob.Loss.WITH_A_KILLED_ACTOR
                                : ToJob.Loss.CRASHED;
        worker.leases.forEach(leases::end);
        String how = exit.cause() == WorkerExit.Cause.HEAP_FULL && worker.heapBytes > 0
                ? "exceeded its memory of " + worker.heapBytes + " bytes, and " + exit.describe()
                : exit.describe();
        String cause = "worker " + id + " on node " + spec.name() + " "
                + (worker.stoppedFor == null ? how : "was stopped, as " + worker.stoppedFor);
        if (worker.tenants.size() > 1) {
            worker.tenants.forEach(job -> endpoint.send(job, new ToJob.Shared(id)));
        }
        Set<JobId> concerned = new LinkedHashSet<>(worker.tenants);
        concerned.addAll(worker.entered);
        concerned.addAll(worker.waiting.keySet());
        concerned.forEach(job -> endpoint.send(job, new ToJob.WorkerLost(id, cause, loss)));
    }

    public void codeFetched(JobId job, List<String> classPath) {
        nodeJobs.codeFetched(job, classPath);
    }

    public void codeFailed(JobId job, String reason, long nowMs) {
        nodeJobs.codeFailed(job, reason, nowMs);
    }

    public void storeSays(JobId job, ToJob news) {
        if (nodeJobs.find(job) != null) {
            endpoint.send(job, news);
        } else if (endpoint.isGone(job)) {
            effects.accept(new NodeEffect.FreeAll(job));
        }
    }

    /** An adoption has ended, with the blob pinned here unless there is a refusal. */
    public void adopted(BlobId blob, @Nullable String refusal) {
        nodeDrain.adoptionEnded();
        storeSays(blob.job(), new ToJob.Adopted(blob, refusal));
    }

    public void stateKept(BlobId copy, ToLedger.Kept how) {
        endpoint.tellLedger(new ToLedger.StateKept(copy.job(), how));
    }

    /** These are the submitted jobs whose drivers run here now. */
    public void submitted(List<JobId> jobs) {
        nodeDrain.submitted(jobs);
    }

    /** The node has been told to stop, as by SIGTERM, and drains first. */
    public void noticeGiven(long graceMs, long nowMs) {
        nodeDrain.cordon(new Drain(Drain.Mode.NOTICE, graceMs, "it was told to stop"), false, nowMs);
        preemption.noticeGiven();
    }

    public void storeReported(LedgerId ledger, long ticket, QueryResult.StoreRow store) {
        endpoint.send(
                ledger, new ToLedger.Surveyed(ticket, new QueryResult.Objects(List.of(), List.of(store), List.of())));
    }

    /** There is no use where the system does not tell it. */
    public void measured(LedgerId ledger, long ticket, @Nullable NodeUse use) {
        endpoint.send(
                ledger,
                new ToLedger.Surveyed(ticket, new QueryResult.Uses(use == null ? List.of() : List.of(use), List.of())));
    }

    private List<NodeUse.Leased> leasedToWorkers() {
        Map<WorkerId, Amounts> held = new HashMap<>();
        for (NodeLeases.Lease lease : leases.all()) {
            Map<String, Long> units = new TreeMap<>(lease.shape.resources().units());
            if (lease.lent) {
                // The CPUs count for whoever borrows them.
                units.remove(Amounts.CPU);
            }
            held.merge(lease.worker.id, new Amounts(units), Amounts::plus);
        }
        return workers.all().stream()
                .map(worker -> new NodeUse.Leased(
                        worker.id,
                        worker.tenants.isEmpty() ? worker.owner() : worker.job(),
                        held.getOrDefault(worker.id, Amounts.NONE)))
                .toList();
    }

    public void inquire(long ticket, Query query) {
        inquiries.put(ticket, query);
        endpoint.tellLedger(new ToLedger.Inquire(ticket, query));
    }

    public void inquirerLeft(long ticket) {
        inquiries.remove(ticket);
    }

    @Override
    public void receive(Frame frame, long nowMs) {
        if (!frame.messages().isEmpty() && frame.messages().getFirst() instanceof ToNode.Locate question) {
            namedActors.locate(frame, question);
            return;
        }
        if (frame.from() instanceof LedgerId ledger && endpoint.follow(ledger)) {
            report(ledger);
        } else if (frame.from() instanceof JobId job && endpoint.isGone(job)) {
            endpoint.post(job, frame.route(), new ToJob.Ended(ENDED_EARLIER));
        }
        for (Message message : endpoint.receive(frame, nowMs)) {
            if (message instanceof ToNode.Provision order) {
                effects.accept(new NodeEffect.Provision(order));
            } else if (frame.from() instanceof JobId job) {
                fromJob(nodeJobs.of(job, requireNonNull(frame.route())), (ToNode) message, nowMs);
            } else {
                fromLedger((LedgerId) frame.from(), (ToNode) message, nowMs);
            }
        }
    }

    private void report(LedgerId ledger) {
        endpoint.tellLedger(new ToLedger.Report(spec, bundles(), leases(), !admitted));
        nodeDrain.declare();
        tellRemovals();
        stateCopies.keySet().forEach(copy -> endpoint.tellLedger(new ToLedger.Serves(copy.job())));
        for (NodeJob nodeJob : nodeJobs.all()) {
            endpoint.tellLedger(new ToLedger.Serves(nodeJob.id, nodeJob.isHostedOn(spec.id())));
            // The driver may have registered with this ledger, and died, before we heard of the ledger.
            if (nodeJob.detached != null && nodeJob.detached.route().equals(nodeJob.route)) {
                endpoint.tellLedger(nodeJob.detached);
            }
            endpoint.send(nodeJob.id, new ToJob.LedgerIs(ledger));
        }
        inquiries.forEach((ticket, query) -> endpoint.tellLedger(new ToLedger.Inquire(ticket, query)));
    }

    private void fromJob(NodeJob from, ToNode message, long nowMs) {
        switch (message) {
            case ToNode.Deliver delivery -> nodeJobs.deliver(from, delivery);
            case ToNode.Introduce introduction -> from.introduction = introduction;
            case ToNode.Return given -> {
                NodeLeases.Lease lease = leases.end(given.lease());
                if (lease != null) {
                    workers.unassign(lease.worker, lease.id, nowMs);
                }
            }
            case ToNode.EndWorker end -> {
                Worker worker = workers.find(end.worker());
                if (worker != null && worker.tenants.size() > 1) {
                    workers.spoil(worker);
                } else if (worker != null) {
                    workers.stop(worker, "work in it ignored an interrupt");
                }
            }
            case ToNode.RetireWorker retire -> {
                Worker worker = workers.find(retire.worker());
                if (worker != null) {
                    workers.spoil(worker);
                }
            }
            case ToNode.Advertise news -> namedActors.advertise(news);
            case ToNode.Retriable news -> leases.setRetriable(news.lease(), news.retriable());
            case ToNode.Adopt order -> nodeDrain.adopt(from.id, order);
            case ToNode.CannotLeave(String why) -> nodeDrain.cannotLeave(why);
            case ToNode.HandedOver answer -> nodeDrain.handedOver(from.id, answer);
            case ToNode.Free free -> effects.accept(new NodeEffect.Free(free.blob()));
            case ToNode.Promote promote -> effects.accept(new NodeEffect.Promote(promote.blob()));
            default -> throw new IllegalArgumentException("a job cannot tell a node " + message);
        }
    }

    private void fromLedger(LedgerId ledger, ToNode message, long nowMs) {
        switch (message) {
            case ToNode.Hello _ -> {}
            case ToNode.Admitted _ -> {
                admitted = true;
                effects.accept(new NodeEffect.Admitted());
            }
            case ToNode.Cordon cordon -> nodeDrain.cordon(cordon.drain(), true, nowMs);
            case ToNode.Recipients named -> nodeDrain.recipients(named.nodes());
            case ToNode.Grant grant -> grant(grant);
            case ToNode.Recall recall -> leases.recall(recall.lease());
            case ToNode.Reserve offer
            when nodeDrain.isCordoned() -> endpoint.tellLedger(new ToLedger.BundleEnded(offer.bundle()));
            case ToNode.Reserve offer -> leases.reserve(offer);
            case ToNode.Commit commit -> leases.commit(commit.bundle());
            case ToNode.Release release -> leases.release(release.bundle());
            case ToNode.Keep keep -> effects.accept(new NodeEffect.FetchCode(null, keep.code(), List.of()));
            case ToNode.KeepState order -> {
                stateCopies.put(order.copy(), order.state().blob());
                effects.accept(new NodeEffect.KeepState(order));
            }
            case ToNode.DropState(BlobId state) -> {
                stateCopies.keySet().stream()
                        .filter(copy -> state.equals(stateCopies.get(copy)))
                        .forEach(copy -> effects.accept(new NodeEffect.Free(copy)));
                effects.accept(new NodeEffect.DropState(state));
            }
            case ToNode.JobMoved moved -> {
                if (nodeJobs.find(moved.job()) != null) {
                    nodeJobs.of(moved.job(), moved.route());
                }
            }
            case ToNode.JobEnded ended -> end(ended.job(), ended.reason());
            case ToNode.Survey survey ->
                effects.accept(new NodeEffect.ReportStore(ledger, survey.ticket(), survey.withBlobs()));
            case ToNode.Measure order ->
                effects.accept(new NodeEffect.Measure(ledger, order.ticket(), leasedToWorkers()));
            case ToNode.Found found -> {
                if (inquiries.remove(found.ticket()) != null) {
                    effects.accept(new NodeEffect.Answer(found.ticket(), found.finding()));
                }
            }
            default -> throw new IllegalArgumentException("the ledger cannot tell a node " + message);
        }
    }

    private void grant(ToNode.Grant grant) {
        ToLedger.HeldLease lease = grant.lease();
        if (endpoint.isGone(lease.job())) {
            endpoint.tellLedger(new ToLedger.AlreadyEnded(lease.job()));
        } else if (grant.hosting() != null && !nodeDrain.takes(lease)) {
            // Its record asks for another job.
            endpoint.tellLedger(new ToLedger.AlreadyEnded(lease.job()));
        } else if (grant.hosting() != null) {
            // It starts even if the lease is refused, and then asks for another as any job does.
            effects.accept(new NodeEffect.HostJob(lease.job(), grant.hosting()));
            driverAttached(lease.job(), 0);
        }
        if (endpoint.isGone(lease.job()) || !nodeDrain.takes(lease) || !leases.fits(lease)) {
            endpoint.tellLedger(new ToLedger.LeaseEnded(lease.id()));
            return;
        }
        nodeJobs.of(lease.job(), grant.route());
        Worker worker = grant.hosting() == null
                ? workers.assign(lease)
                : workers.assignDetached(lease, grant.hosting().code());
        leases.add(lease, worker);
        endpoint.send(lease.job(), new ToJob.Leased(lease.id(), lease.shape(), worker.id));
    }

    private void end(JobId job, String reason) {
        NodeJob nodeJob = nodeJobs.find(job);
        if (nodeJob != null) {
            endpoint.post(job, nodeJob.route, new ToJob.Ended(reason));
            for (NodeLeases.Lease lease : List.copyOf(leases.all())) {
                // Its worker stays for its other tenants, and stops this job's actor itself.
                if (lease.job.equals(job) && lease.worker.tenants.size() > 1) {
                    leases.end(lease.id);
                    lease.worker.leases.remove(lease.id);
                }
            }
            nodeJobs.end(job);
        }
        stateCopies.keySet().removeIf(copy -> copy.job().equals(job));
        effects.accept(new NodeEffect.FreeAll(job));
        endpoint.forget(job);
    }

    @Override
    public void tick(long nowMs) {
        workers.tick(nowMs);
        nodeJobs.tick(nowMs);
        preemption.tick(nowMs);
        nodeDrain.tick(nowMs);
        endpoint.tick(nowMs);
    }

    @Override
    public void flush(long nowMs) {
        leases.recallOverdraft();
        nodeDrain.flush();
        endpoint.flush(nowMs);
        if (!heldBack.isEmpty()) {
            heldBack.removeIf(this::resumeOutput);
        }
    }

    private boolean resumeOutput(Worker worker) {
        if (workers.find(worker.id) == null) {
            return true;
        }
        boolean keepsUp = !endpoint.isBackedUp(worker.job());
        if (keepsUp) {
            effects.accept(new NodeEffect.ResumeOutput(worker.id));
        }
        return keepsUp;
    }

    @Override
    public boolean busy() {
        return endpoint.busy() || workers.busy() || nodeJobs.busy() || preemption.busy() || nodeDrain.busy();
    }
}
