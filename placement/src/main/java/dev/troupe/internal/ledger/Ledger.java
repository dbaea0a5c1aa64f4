package dev.troupe.internal.ledger;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeStatus;
import java.util.Collections;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parts of one ledger's state, through which they reach each other. */
final class Ledger {
    final LedgerId self;

    ScalingOutlook outlook;
    private final Supplier<ScalingOutlook> outlooks;

    final Endpoint endpoint;
    final LedgerNodes members = new LedgerNodes();
    final Allocations allocations;
    final LeaseGranter grants;
    final LeaseRevocation claims;
    final Feasibility feasibility;
    final GroupScheduler groups;
    final BrokenGroups brokenGroups;
    final NestingDeadlock crowding;
    final LedgerJobs jobs;
    final UnknownNodes unknownNodes;
    final Drains drains;
    final DetachedActors detached;
    final EntityKinds kinds;
    final AutoscalerLink scaling;
    final EventLog events;
    final JobHistories histories;
    final HistoryArchive archive;
    final LoadSamples samples;
    final LedgerQueries inquiries;
    long nowMs;

    @Nullable
    String journalTrouble;

    @SuppressWarnings("NullAway") // The parts only keep the reference until they are first called.
    Ledger(LedgerId self, Supplier<ScalingOutlook> outlooks, Consumer<Frame> network) {
        this.self = self;
        this.outlooks = outlooks;
        outlook = outlooks.get();
        endpoint = new Endpoint(self, network);
        allocations = new Allocations(this);
        grants = new LeaseGranter(this);
        claims = new LeaseRevocation(this);
        feasibility = new Feasibility(this);
        groups = new GroupScheduler(this);
        brokenGroups = new BrokenGroups(this);
        crowding = new NestingDeadlock(this);
        jobs = new LedgerJobs(this);
        unknownNodes = new UnknownNodes(this);
        drains = new Drains(this);
        detached = new DetachedActors(this);
        kinds = new EntityKinds(this);
        scaling = new AutoscalerLink(this);
        events = new EventLog(this);
        histories = new JobHistories(this);
        archive = new HistoryArchive(this);
        samples = new LoadSamples(this);
        inquiries = new LedgerQueries(this);
    }

    /** Returns the time since the epoch. */
    long timeMs() {
        return outlook.timeAtZeroMs() + nowMs;
    }

    /** Returns the scopes that work may be put in: those of the given bundle, or without one the nodes' own. */
    Stream<ResourceScope> scopes(@Nullable BundleId bundle) {
        return bundle == null
                ? members.reported.values().stream().map(node -> node.scope)
                : groups.scopesFor(bundle).stream();
    }

    /** Returns all that keeps a node from being idle. */
    Stream<NodeStatus.Obligation> obligationsOf(LedgerNode node) {
        Stream<NodeStatus.Obligation> drivers = jobs.routedBy(node.spec.id()).stream()
                .filter(LedgerJob::isAttached)
                .map(job -> new NodeStatus.Obligation(NodeStatus.Kind.DRIVER, job.id));
        Stream<NodeStatus.Obligation> transfers =
                Collections.nCopies(node.transfers, new NodeStatus.Obligation(NodeStatus.Kind.TRANSFER, null)).stream();
        Stream<NodeStatus.Obligation> submitted =
                node.submitted.stream().map(job -> new NodeStatus.Obligation(NodeStatus.Kind.PROCESS, job));
        return Stream.of(node.obligations(), drivers, transfers, submitted).flatMap(Function.identity());
    }

    /** Judges the requests anew if the node types have changed. */
    void refreshOutlook() {
        ScalingOutlook now = outlooks.get();
        if (!Objects.equals(now.types(), outlook.types())) {
            outlook = now;
            members.version++;
            grants.reconsider();
            scaling.changed();
        }
    }
}
