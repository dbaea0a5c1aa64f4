package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.channel.LedgerRole;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The Ledger core for one epoch: what it does with cluster events and with word from nodes, jobs and records. */
public final class LedgerCore implements LedgerRole {
    /** How long a node that a job uses may stay unheard of. Its coming up may simply not have reached this head yet. */
    static final long DOUBT_MS = 10_000;

    private final Endpoint endpoint;
    private final Members members = new Members();
    private final Grants grants;
    private final Jobs jobs;
    private final Inquiries inquiries;
    private final Map<NodeId, Long> doubted = new LinkedHashMap<>();

    /** Makes the ledger of a cluster that is closed if no node can ever join it. */
    public LedgerCore(LedgerId self, boolean closed, Consumer<Frame> network) {
        endpoint = new Endpoint(self, network);
        grants = new Grants(self, closed, endpoint, members);
        jobs = new Jobs(self, endpoint, members, grants);
        inquiries = new Inquiries(endpoint, members, jobs, grants);
    }

    public Finding.Status status() {
        return inquiries.status();
    }

    @Override
    public void memberUp(NodeId node, long nowMs) {
        doubted.remove(node);
        if (!members.contains(node) && !endpoint.isGone(node)) {
            members.awaited.add(node);
            endpoint.send(node, new ToNode.Hello());
        }
    }

    @Override
    public void memberRemoved(NodeId node, long nowMs) {
        if (!endpoint.isGone(node)) {
            endpoint.forget(node);
            doubted.remove(node);
            members.awaited.remove(node);
            members.unreachable.remove(node);
            NodeBook book = members.reported.remove(node);
            if (book != null) {
                List.copyOf(book.leases.keySet()).forEach(lease -> grants.remove(book, lease));
            }
            jobs.nodeRemoved(node, nowMs);
            grants.reconsider();
        }
    }

    @Override
    public void reachabilityChanged(NodeId node, boolean reachable, long nowMs) {
        if (reachable) {
            members.unreachable.remove(node);
            grants.reconsider();
        } else if (!endpoint.isGone(node)) {
            members.unreachable.add(node);
        }
    }

    @Override
    public void receive(Frame frame, long nowMs) {
        if (frame.from() instanceof JobId job && jobs.hasEnded(job)) {
            endpoint.post(job, frame.route(), new ToJob.Ended(jobs.whyEnded(job)));
            return;
        }
        for (Message message : endpoint.receive(frame, nowMs)) {
            switch (message) {
                case ToLedger.Inquire inquire -> inquiries.inquire(frame.from(), inquire, nowMs);
                case ToLedger.Surveyed surveyed -> inquiries.surveyed(frame.from(), surveyed);
                case ToLedger.Follow follow
                when frame.from() instanceof RecordId record -> jobs.follow(record, follow, nowMs);
                case ToLedger.Host host -> jobs.host(host.hosting(), nowMs);
                case ToLedger news when frame.from() instanceof NodeId node -> fromNode(node, news, nowMs);
                case ToLedger news when frame.from() instanceof JobId job -> fromJob(job, news, nowMs);
                default -> throw new IllegalArgumentException(frame.from() + " cannot tell the ledger " + message);
            }
        }
    }

    private void fromNode(NodeId id, ToLedger message, long nowMs) {
        NodeBook node = members.reported.get(id);
        if (message instanceof ToLedger.Report report && members.awaited.remove(id)) {
            admit(report, nowMs);
        } else if (node != null) {
            switch (message) {
                case ToLedger.LeaseEnded ended -> grants.remove(node, ended.lease());
                case ToLedger.Lent lent -> {
                    node.lend(lent.lease(), lent.lent());
                    grants.reconsider();
                }
                case ToLedger.Serves serves
                when jobs.hasEnded(serves.job()) ->
                    endpoint.send(id, new ToNode.JobEnded(serves.job(), jobs.whyEnded(serves.job())));
                case ToLedger.Serves serves -> serves(id, jobs.of(serves.job(), nowMs));
                case ToLedger.Detached detached -> jobs.detached(detached, nowMs);
                case ToLedger.AlreadyEnded ended -> jobs.end(ended.job(), "its driver was away for too long");
                case ToLedger.Removed removed -> memberRemoved(removed.node(), nowMs);
                default -> throw new IllegalArgumentException("a node cannot tell the ledger " + message);
            }
        }
    }

    /** The driver may have moved while there was no ledger to tell this node. */
    private void serves(NodeId node, JobBook job) {
        if (job.route != null && job.route.attachment() > 1) {
            endpoint.send(node, new ToNode.JobMoved(job.id, job.route));
        }
    }

    private void admit(ToLedger.Report report, long nowMs) {
        NodeBook node = new NodeBook(report.node());
        members.reported.put(node.spec.id(), node);
        for (ToLedger.HeldLease lease : report.leases()) {
            grants.add(node, lease.id(), jobs.of(lease.job(), nowMs).want(lease.shape()));
            node.lend(lease.id(), lease.lent());
        }
        grants.reconsider();
        endpoint.send(node.spec.id(), new ToNode.Admitted());
    }

    private void fromJob(JobId id, ToLedger message, long nowMs) {
        if (jobs.hasEnded(id)) {
            return;
        }
        JobBook job = jobs.of(id, nowMs);
        switch (message) {
            case ToLedger.Register register -> jobs.register(job, register, nowMs);
            case ToLedger.Demand demand -> grants.demand(job, demand);
            case ToLedger.Uses uses
            when endpoint.isGone(uses.node()) -> endpoint.send(id, new ToJob.NodeGone(uses.node()));
            case ToLedger.Uses uses -> {
                if (!members.contains(uses.node())) {
                    doubted.putIfAbsent(uses.node(), nowMs + DOUBT_MS);
                }
            }
            case ToLedger.Finish _ -> jobs.end(id, "it finished");
            default -> throw new IllegalArgumentException("a job cannot tell the ledger " + message);
        }
    }

    @Override
    public void tick(long nowMs) {
        if (members.allHaveReported()) {
            List.copyOf(doubted.keySet()).stream()
                    .filter(node -> nowMs >= requireNonNull(doubted.get(node)))
                    .toList()
                    .forEach(node -> memberRemoved(node, nowMs));
        }
        jobs.tick(nowMs);
        grants.tick(nowMs);
        endpoint.tick(nowMs);
    }

    @Override
    public void flush(long nowMs) {
        grants.flush(nowMs);
        inquiries.flush(nowMs);
        endpoint.flush(nowMs);
    }

    @Override
    public boolean busy() {
        return endpoint.busy() || jobs.busy() || grants.busy() || inquiries.busy() || !doubted.isEmpty();
    }
}
