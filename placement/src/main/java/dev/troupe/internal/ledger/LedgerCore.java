package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.channel.LedgerRole;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ScalingDecision;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Owns the cluster's leases, placement groups and unmet demand for one epoch. Each node has the last word on its own
 * resources, and nothing is taken not to exist until every member has reported. It stores nothing: after a head change,
 * nodes, jobs and records declare their state again to the ledger of the next epoch.
 */
public final class LedgerCore implements LedgerRole {
    private final Ledger ledger;
    private final Endpoint endpoint;
    private final LedgerNodes members;
    private final LedgerJobs jobs;
    private boolean allHadReported;

    public LedgerCore(LedgerId self, Supplier<ScalingOutlook> outlook, Consumer<Frame> network) {
        ledger = new Ledger(self, outlook, network);
        endpoint = ledger.endpoint;
        members = ledger.members;
        jobs = ledger.jobs;
    }

    public QueryResult.Status status() {
        return ledger.inquiries.status();
    }

    public QueryResult.Groups groups() {
        return ledger.inquiries.groups();
    }

    @Override
    public void memberUp(NodeId node, long nowMs) {
        ledger.unknownNodes.clear(node);
        if (!members.contains(node) && !endpoint.isGone(node)) {
            members.awaited.add(node);
            allHadReported = false;
            endpoint.send(node, new ToNode.Hello());
        }
    }

    @Override
    public void memberRemoved(NodeId node, long nowMs) {
        ledger.samples.beforeInput(nowMs);
        ledger.nowMs = nowMs;
        if (endpoint.isGone(node)) {
            return;
        }
        endpoint.forget(node);
        ledger.unknownNodes.clear(node);
        members.awaited.remove(node);
        members.unreachable.remove(node);
        LedgerNode ledgerNode = members.reported.get(node);
        if (ledgerNode != null) {
            List.copyOf(ledgerNode.leases.values()).forEach(ledger.allocations::remove);
            List.copyOf(ledgerNode.bundles.values()).forEach(ledger.groups::gone);
            ledger.claims.dropAll(ledgerNode.scope.claims);
            members.remove(ledgerNode);
            ledger.drains.removed(ledgerNode);
        }
        jobs.nodeRemoved(node);
        ledger.grants.reconsider();
    }

    @Override
    public void reachabilityChanged(NodeId node, boolean reachable, long nowMs) {
        if (reachable) {
            members.unreachable.remove(node);
            ledger.grants.reconsider();
        } else if (!endpoint.isGone(node)) {
            members.unreachable.add(node);
        }
        LedgerNode ledgerNode = members.reported.get(node);
        if (ledgerNode != null) {
            ledgerNode.reachable = reachable;
            ledger.drains.changed();
        }
    }

    @Override
    public void recall(List<JobId> endedJobs) {
        ledger.archive.recall(endedJobs);
    }

    @Override
    public void journalChecked(@Nullable String trouble) {
        ledger.journalTrouble = trouble;
    }

    @Override
    public void receive(Frame frame, long nowMs) {
        ledger.samples.beforeInput(nowMs);
        ledger.nowMs = nowMs;
        if (frame.from() instanceof JobId job && jobs.hasEnded(job)) {
            endpoint.post(job, frame.route(), new ToJob.Ended(jobs.whyEnded(job)));
            return;
        }
        for (Message message : endpoint.receive(frame, nowMs)) {
            switch (message) {
                case ScalingDecision decision -> ledger.scaling.applyDecision(decision);
                case ToLedger.Killed killed -> ledger.drains.killed(killed, frame.from() instanceof NodeId);
                case ToLedger.Inquire inquire -> ledger.inquiries.inquire(frame.from(), inquire);
                case ToLedger.Surveyed surveyed -> ledger.inquiries.surveyed(frame.from(), surveyed);
                case ToLedger news when frame.from() instanceof RecordId record -> fromRecord(record, news);
                case ToLedger news when frame.from() instanceof NodeId node -> fromNode(node, news);
                case ToLedger news when frame.from() instanceof JobId job -> fromJob(job, news);
                default -> throw new IllegalArgumentException(frame.from() + " cannot tell the ledger " + message);
            }
        }
    }

    private void fromRecord(RecordId record, ToLedger message) {
        switch (message) {
            case ToLedger.Follow follow -> jobs.follow(record, follow);
            case ToLedger.FindHeads question -> endpoint.post(record, null, DriverHeads.answer(ledger, question));
            case ToLedger.OfKind news -> ledger.kinds.told(record, news);
            case ToLedger.Archived archived -> ledger.archive.saved(archived.job());
            case ToLedger.Recalled recalled -> ledger.archive.recalled(recalled);
            case ToLedger.DropState drop -> ledger.detached.drop(drop.state());
            case ToLedger.Host host -> jobs.host(host.hosting());
            case ToLedger.WantGroup wanted -> ledger.groups.declared(wanted.spec());
            case ToLedger.DropGroup drop -> ledger.groups.dropped(drop);
            default -> throw new IllegalArgumentException("a record cannot tell the ledger " + message);
        }
    }

    private void fromNode(NodeId id, ToLedger message) {
        LedgerNode node = members.reported.get(id);
        if (message instanceof ToLedger.Report report && members.awaited.remove(id)) {
            admit(report);
        } else if (node != null) {
            switch (message) {
                case ToLedger.LeaseEnded ended -> ifKnown(node.leases.get(ended.lease()), ledger.allocations::remove);
                case ToLedger.Lent lent ->
                    ifKnown(node.leases.get(lent.lease()), lease -> ledger.allocations.lend(lease, lent.lent()));
                case ToLedger.BundleHeld held -> ifKnown(node.bundles.get(held.bundle()), ledger.groups::held);
                case ToLedger.BundleEnded ended -> ifKnown(node.bundles.get(ended.bundle()), ledger.groups::gone);
                case ToLedger.DrainIs news -> ledger.drains.reported(node, news);
                case ToLedger.StateKept answer -> ledger.detached.kept(id, answer);
                case ToLedger.Emptied _ -> ledger.drains.emptied(id);
                case ToLedger.Submitted submitted -> node.submitted = submitted.jobs();
                case ToLedger.Transfers transfers -> node.transfers = transfers.count();
                case ToLedger.Serves serves -> serves(id, serves.job(), serves.hosts());
                case ToLedger.Detached detached -> jobs.detached(detached);
                case ToLedger.AlreadyEnded ended -> jobs.end(ended.job(), "its driver was away for too long");
                case ToLedger.Removed removed -> memberRemoved(removed.node(), ledger.nowMs);
                default -> throw new IllegalArgumentException("a node cannot tell the ledger " + message);
            }
        }
    }

    private static <T> void ifKnown(@Nullable T subject, Consumer<T> action) {
        if (subject != null) {
            action.accept(subject);
        }
    }

    private void serves(NodeId node, JobId id, boolean hosts) {
        if (jobs.hasEnded(id)) {
            endpoint.send(node, new ToNode.JobEnded(id, jobs.whyEnded(id)));
            return;
        }
        jobs.of(id).hasItsNode |= hosts;
        // The driver may have moved while there was no ledger to tell this node.
        DriverRoute route = jobs.of(id).route;
        if (route != null && route.attachment() > 1) {
            endpoint.send(node, new ToNode.JobMoved(id, route));
        }
    }

    private void admit(ToLedger.Report report) {
        LedgerNode node = new LedgerNode(report.node());
        node.lastBusyMs = ledger.nowMs;

        members.add(node);
        ledger.drains.changed();
        if (report.isFirst()) {
            ledger.events.add(
                    ClusterEvent.Kind.JOINED,
                    node.spec.name(),
                    "it offers " + node.spec.total().inRoundWords());
        }
        report.bundles().forEach(bundle -> ledger.groups.reported(node, bundle));
        for (ToLedger.HeldLease held : report.leases()) {
            ResourceScope scope =
                    held.bundle() == null ? node.scope : requireNonNull(node.bundles.get(held.bundle())).inside;
            GrantedLease lease =
                    new GrantedLease(held.id(), jobs.of(held.job()).demand(held.shape()), scope, held.gpus());
            ledger.allocations.add(lease);
            ledger.allocations.lend(lease, held.lent());
            ledger.groups.wantedBy(lease.demand);
        }
        ledger.grants.reconsider(node);
        ledger.scaling.reported(node, report.isFirst());
        ledger.inquiries.admitted(node);
    }

    private void fromJob(JobId id, ToLedger message) {
        if (jobs.hasEnded(id)) {
            return;
        }
        LedgerJob job = jobs.of(id);
        switch (message) {
            case ToLedger.Register register -> jobs.register(job, register);
            case ToLedger.Demand demand -> ledger.grants.demand(job, demand);
            case ToLedger.WantGroup wanted -> ledger.groups.declared(wanted.spec());
            case ToLedger.DropGroup drop -> ledger.groups.dropped(drop);
            case ToLedger.DropUnrecorded drop -> ledger.groups.droppedUnrecorded(drop.group());
            case ToLedger.AwaitGroup await -> ledger.groups.awaitedBy(id, await.group());
            case ToLedger.Uses uses
            when endpoint.isGone(uses.node()) -> endpoint.send(id, ledger.drains.newsOf(uses.node()));
            case ToLedger.Uses uses -> ledger.unknownNodes.suspect(uses.node());
            case ToLedger.Floor floor -> {
                job.floor = floor.bundles();
                ledger.scaling.changed();
            }
            case ToLedger.Progress progress -> ledger.histories.told(id, progress);
            case ToLedger.Stays stays -> job.stays = stays;
            case ToLedger.Finish _ -> jobs.end(id, "it finished");
            default -> throw new IllegalArgumentException("a job cannot tell the ledger " + message);
        }
    }

    @Override
    public void tick(long nowMs) {
        ledger.nowMs = nowMs;
        ledger.unknownNodes.expired().forEach(node -> memberRemoved(node, nowMs));
        jobs.tick();
        ledger.groups.tick();
        ledger.feasibility.tick();
        ledger.claims.tick();
        ledger.brokenGroups.tick();
        ledger.crowding.tick();
        endpoint.tick(nowMs);
    }

    @Override
    public void flush(long nowMs) {
        ledger.nowMs = nowMs;
        if (!allHadReported && members.allHaveReported()) {
            allHadReported = true;
            ledger.groups.allHaveReported();
        }
        ledger.grants.flush();
        ledger.drains.flush();
        ledger.scaling.flush();
        ledger.archive.flush();
        ledger.inquiries.flush();
        ledger.samples.settled(nowMs);
        endpoint.flush(nowMs);
    }

    @Override
    public boolean busy() {
        return endpoint.busy()
                || jobs.busy()
                || ledger.claims.busy()
                || ledger.groups.busy()
                || ledger.brokenGroups.busy()
                || ledger.inquiries.busy()
                || ledger.archive.busy()
                || ledger.unknownNodes.busy()
                || ledger.scaling.isDue();
    }
}
