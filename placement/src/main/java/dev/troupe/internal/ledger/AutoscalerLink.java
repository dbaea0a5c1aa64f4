package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LoadSnapshot;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ScalingDecision;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.WaitReason;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The ledger's dealings with the autoscaler: it sends a snapshot whenever something changes, and checks each decision. */
final class AutoscalerLink {
    /** A burst of changes makes one snapshot. */
    private static final long LEAST_GAP_MS = 25;

    /** A snapshot lists every node, so a large cluster has fewer of them, down to two a second. */
    private static final int NODES_PER_GAP_MS = 10;

    /** With no decision for this long, the autoscaler may be waiting to be woken by a snapshot. */
    private static final long SILENCE_MS = 2000;

    private static final int MOST_WAITING = 10_000;

    private final Ledger ledger;

    private List<NodeId> followed = List.of();
    private Map<NodeId, String> kept = Map.of();
    private long lastSnapshot;
    private long lastSnapshotMs;

    /** Decisions from snapshots up to this one do not know of the latest cordon, and might take too many nodes. */
    private long outdatedUpTo;

    private boolean changed = true;
    private boolean heardFromAutoscaler;

    AutoscalerLink(Ledger ledger) {
        this.ledger = ledger;
    }

    void changed() {
        changed = true;
    }

    void cordoned() {
        outdatedUpTo = lastSnapshot;
    }

    /** Lets a node take work, unless it is new and launched: the autoscaler may have given it up, and be stopping it. */
    void reported(LedgerNode node, boolean isNew) {
        if (!isNew
                || node.spec.launchId() == null
                || ledger.outlook.types() == null
                || followed.contains(node.spec.id())) {
            admit(node);
        }
    }

    private void admit(LedgerNode node) {
        node.admitted = true;
        node.lastBusyMs = ledger.nowMs;
        ledger.drains.changed();
        ledger.grants.reconsider(node);
        ledger.endpoint.send(node.spec.id(), new ToNode.Admitted());
    }

    void applyDecision(ScalingDecision decision) {
        heardFromAutoscaler = true;
        ledger.refreshOutlook();
        changed |= decision.wantsSnapshot();
        ledger.events.addFromAutoscaler(decision.events());
        if (decision.epoch() != ledger.self.epoch()) {
            return;
        }
        kept = decision.kept();
        followed = decision.joined();
        followed.forEach(ledger.unknownNodes::suspect);
        followed.stream()
                .map(ledger.members.reported::get)
                .filter(node -> node != null && !node.admitted)
                .forEach(this::admit);
        if (decision.snapshot() > outdatedUpTo) {
            decision.retire().forEach(this::retire);
        }
    }

    private void retire(ScalingDecision.Retirement retirement) {
        LedgerNode node = ledger.members.reported.get(retirement.node());
        if (node != null
                && node.drain == null
                && (retirement.drain().mode() != Drain.Mode.IF_IDLE
                        || ledger.obligationsOf(node).findAny().isEmpty())) {
            ledger.drains.order(node, retirement.drain());
        }
    }

    WaitReason whyKept(LedgerNode node) {
        Map<String, Long> counts = ledger.obligationsOf(node)
                .collect(Collectors.groupingBy(
                        each -> each.kind().word() + (each.job() == null ? "" : " of job " + each.job()),
                        TreeMap::new,
                        Collectors.counting()));
        List<String> obligations = counts.entrySet().stream()
                .map(each -> each.getValue() + " " + each.getKey())
                .toList();
        if (node.drain != null) {
            return new WaitReason.Draining(node.drain.reason(), obligations);
        }
        String idle = ledger.outlook.types() == null
                ? "the cluster has no autoscaler"
                : kept.getOrDefault(node.spec.id(), "the autoscaler has yet to look at it");
        return new WaitReason.Kept(obligations, idle);
    }

    void flush() {
        if (isDue()
                && (lastSnapshot == 0 || ledger.nowMs - lastSnapshotMs >= (changed ? gapMs() : SILENCE_MS))
                && ledger.members.allHaveReported()) {
            changed = false;
            lastSnapshotMs = ledger.nowMs;
            ledger.endpoint.post(RecordId.AUTOSCALER, null, snapshot());
        }
    }

    private long gapMs() {
        return Math.clamp(ledger.members.reported.size() / NODES_PER_GAP_MS, LEAST_GAP_MS, RecordRole.TICK_MS);
    }

    /** Once it has been heard from, the autoscaler asks for snapshots by itself, so a lost one is soon replaced. */
    boolean isDue() {
        return ledger.outlook.types() != null && (changed || !heardFromAutoscaler);
    }

    private LoadSnapshot snapshot() {
        List<LoadSnapshot.Waiting> waiting = new ArrayList<>();
        List<LoadSnapshot.WaitingGroup> groups = new ArrayList<>();
        ledger.grants.unmet().stream().limit(MOST_WAITING).forEach(request -> {
            if (request instanceof LeaseDemand demand && needsNodes(demand)) {
                waiting.add(new LoadSnapshot.Waiting(demand.shape, demand.unmet(), describe(demand.job.id)));
            } else if (request instanceof Group group
                    && !requireNonNull(group.spec).places().isEmpty()) {
                waiting.addAll(placedBundlesOf(group));
            } else if (request instanceof Group group) {
                GroupSpec spec = requireNonNull(group.spec);
                List<Amounts> missing =
                        group.missing().mapToObj(spec.bundles()::get).toList();
                groups.add(new LoadSnapshot.WaitingGroup(
                        group.address.toString(),
                        spec.strategy(),
                        missing,
                        group.nodes().values().stream()
                                .map(node -> node.spec.id())
                                .toList(),
                        ownerOf(group)));
            }
        });
        return new LoadSnapshot(
                ledger.self,
                ++lastSnapshot,
                ledger.nowMs,
                ledger.timeMs(),
                ledger.members.reported.values().stream()
                        .map(this::withIdleTime)
                        .toList(),
                waiting,
                groups,
                ledger.jobs.all().stream().flatMap(job -> job.floor.stream()).toList(),
                followed.stream().filter(ledger.endpoint::isGone).toList());
    }

    private String describe(JobId job) {
        String name = ledger.histories.nameOf(job);
        return "job " + job + (name.isEmpty() ? "" : " '" + name + "'");
    }

    private String ownerOf(Group group) {
        JobId job = requireNonNull(group.spec).owner();
        return "group " + group.address + (job == null ? "" : " of " + describe(job));
    }

    /** To the autoscaler, bundles that ask for labels are like tasks that do. */
    private List<LoadSnapshot.Waiting> placedBundlesOf(Group group) {
        GroupSpec spec = requireNonNull(group.spec);
        Map<Shape, Integer> counts = new LinkedHashMap<>();
        group.missing()
                .filter(index -> spec.places().get(index).node() == null)
                .forEach(index -> counts.merge(
                        new Shape(
                                spec.bundles().get(index),
                                true,
                                JvmProfile.SHARED,
                                spec.places().get(index)),
                        1,
                        Integer::sum));
        return counts.entrySet().stream()
                .map(each -> new LoadSnapshot.Waiting(each.getKey(), each.getValue(), ownerOf(group)))
                .toList();
    }

    /** No new node helps work in a bundle or for a named node, nor a burst that will be over before one could come. */
    private static boolean needsNodes(LeaseDemand demand) {
        Constraints constraints = demand.shape.constraints();
        boolean passing = demand.brief && demand.leases.size() > demand.lent;
        return constraints.bundle() == null
                && constraints.node() == null
                && !passing
                && (demand.job.isAttached() || demand.job.unstarted != null);
    }

    private LoadSnapshot.Node withIdleTime(LedgerNode node) {
        boolean busy = !node.reachable
                || !node.scope.occupants.isEmpty()
                || ledger.obligationsOf(node).findAny().isPresent();
        node.lastBusyMs = busy ? ledger.nowMs : node.lastBusyMs;
        return new LoadSnapshot.Node(
                node.spec,
                node.scope.free.available(),
                busy ? null : ledger.nowMs - node.lastBusyMs,
                node.drain != null,
                node.admitted);
    }
}
