package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reserves placement groups. Each node confirms its bundles, and only then are they committed; one refusal releases all
 * that are not. So a committed bundle proves to any later ledger that its group was whole once.
 */
final class GroupScheduler {
    private static final long AUDIT_EVERY_MS = 500;

    /** How long after its first declaration a group must be declared again, to show that that was no late message. */
    private static final long CONFIRM_AFTER_MS = 3000;

    /** How long a group may be in use while its record has not heard of it. */
    private static final long UNRECORDED_MS = 60_000;

    private static final int ENDED_REMEMBERED = 10_000;

    private final Ledger ledger;
    private final Map<GroupAddress, Group> table = new LinkedHashMap<>();
    private final BoundedMap<GroupAddress, Failure> ended = new BoundedMap<>(ENDED_REMEMBERED);
    private final Set<Group> unconfirmed = new LinkedHashSet<>();
    private long lastAuditMs;

    GroupScheduler(Ledger ledger) {
        this.ledger = ledger;
    }

    Collection<Group> all() {
        return table.values();
    }

    @Nullable
    Group find(GroupAddress address) {
        return table.get(address);
    }

    @Nullable
    GroupSpec specOf(GroupAddress address) {
        Group group = table.get(address);
        return group == null ? null : group.spec;
    }

    private Group of(GroupAddress address) {
        Group group = table.get(address);
        if (group == null) {
            group = new Group(address, ledger.nowMs);
            group.ended = ended.get(address);
            if (group.ended == null) {
                table.put(address, group);
                unconfirmed.add(group);
            }
        }
        return group;
    }

    /** Returns the scopes of a bundle, or of all a group's bundles, that take leases now. */
    List<ResourceScope> scopesFor(BundleId id) {
        Group group = table.get(id.group());
        if (group == null) {
            return List.of();
        }
        Stream<Reservation> bundles = id.index() == BundleId.ANY
                ? group.bundles.values().stream()
                : Stream.ofNullable(group.bundles.get(id.index()));
        return bundles.filter(bundle -> bundle.state == Reservation.State.COMMITTED && !bundle.vacating)
                .map(bundle -> bundle.inside)
                .toList();
    }

    void declared(GroupSpec spec) {
        Group group = of(spec.address());
        JobId owner = spec.owner();
        if (group.ended != null) {
            tellRecord(group, group.ended);
        } else if (owner != null && ledger.jobs.hasEnded(owner)) {
            endWithJob(group);
        } else if (group.spec == null) {
            group.spec = spec;
            group.priority = spec.priority();
            if (owner != null) {
                group.owner = ledger.jobs.of(owner);
                group.owner.groups.add(group);
                group.bundles.values().forEach(ledger.allocations::charge);
            }
            advance(group);
            List.copyOf(group.demands).forEach(ledger.grants::review);
        } else {
            if (ledger.nowMs - group.firstHeardMs >= CONFIRM_AFTER_MS) {
                unconfirmed.remove(group);
            }
            if (group.isReady()) {
                tellTrial(group);
            }
        }
    }

    private void tellTrial(Group group) {
        if (group.address.trial() != null) {
            ledger.endpoint.post(group.address.record(), null, new ToRecord.GroupReady(group.address.id()));
        }
    }

    void dropped(ToLedger.DropGroup drop) {
        Group group = of(drop.group());
        if (drop.why() != null) {
            end(group, drop.why());
        } else if (ledger.nowMs - group.firstHeardMs >= UNRECORDED_MS) {
            end(group, Failure.groupClosed(group.address));
        }
    }

    void awaitedBy(JobId job, GroupAddress address) {
        Group group = of(address);
        if (group.ended != null || group.isReady()) {
            ledger.endpoint.send(job, new ToJob.GroupIs(address, group.ended));
        } else {
            group.watchers.add(job);
        }
    }

    void wantedBy(LeaseDemand demand) {
        GroupAddress address = demand.shape.group();
        if (address == null || (demand.wanted == 0 && demand.leases.isEmpty())) {
            return;
        }
        Group group = of(address);
        group.demands.add(demand);
        if (group.ended != null) {
            tellUser(demand.job, group, group.ended);
        }
    }

    void unwantedBy(LeaseDemand demand) {
        Group group = demand.shape.group() == null ? null : table.get(demand.shape.group());
        if (group != null) {
            group.demands.remove(demand);
        }
    }

    /** Takes in a bundle that a node held before this ledger began. */
    Reservation reported(LedgerNode node, ToLedger.HeldBundle held) {
        Group group = of(held.id().group());
        Reservation bundle = new Reservation(held.id(), group, node, held.amounts(), held.gpus());
        bundle.state = held.committed() ? Reservation.State.COMMITTED : Reservation.State.HELD;
        group.wasWhole |= held.committed();
        ledger.allocations.add(bundle);
        Reservation rival = group.bundles.get(held.id().index());
        if (group.ended != null || held.released() || (rival != null && !held.committed())) {
            release(bundle);
        } else {
            if (rival != null) {
                release(rival);
            }
            group.bundles.put(held.id().index(), bundle);
        }
        return bundle;
    }

    /** Takes up what earlier ledgers left half done, now that no further bundle can turn up. */
    void allHaveReported() {
        table.values().stream()
                .filter(group -> !group.bundles.isEmpty())
                .toList()
                .forEach(this::advance);
    }

    /** Returns what groups have in common if one can be placed exactly when the other can. */
    static Object likenessOf(Group group) {
        GroupSpec spec = requireNonNull(group.spec);
        return List.of(spec.bundles(), spec.strategy(), spec.places(), group.nodes());
    }

    boolean mayPlace(Group group) {
        return group.leaving.isEmpty() && group.unfit == null && ledger.members.allHaveReported();
    }

    /** Offers the missing bundles to nodes if all of them fit. The set gathers likenesses and sizes of bundles that did not. */
    boolean place(Group group, Set<Object> hopeless) {
        GroupSpec spec = requireNonNull(group.spec);
        if (!group.leaving.isEmpty() || !ledger.members.allHaveReported() || isHopeless(group, hopeless)) {
            return false;
        }
        Map<Integer, BundlePlacer.Spot<LedgerNode>> layout = group.layout(
                this::nodesWithRoomFor,
                node -> node.isOpen() ? node.scope.openTo(group).firm() : new FreeResources(Amounts.NONE));
        if (layout == null) {
            hopeless.add(likenessOf(group));
            spec.bundles().stream()
                    .distinct()
                    .filter(size -> !nodesWithRoomFor(size).iterator().hasNext())
                    .forEach(hopeless::add);
            return false;
        }
        layout.forEach((index, spot) -> offer(group, index, spot.node(), spot.gpus()));
        ledger.grants.review(group);
        return true;
    }

    private static boolean isHopeless(Group group, Set<Object> hopeless) {
        return (group.bundles.isEmpty()
                        && requireNonNull(group.spec).bundles().stream().anyMatch(hopeless::contains))
                || (group.claims.isEmpty() && hopeless.contains(likenessOf(group)));
    }

    /** Goes by totals, as the GPUs of several bundles together need not fit as one request. */
    private Iterable<LedgerNode> nodesWithRoomFor(Amounts amounts) {
        return () -> StreamSupport.stream(
                        ledger.members.index.withRoomFor(amounts).spliterator(), false)
                .filter(node -> node.scope.free.covers(amounts))
                .iterator();
    }

    private void offer(Group group, int index, LedgerNode node, List<Integer> gpus) {
        Amounts amounts = requireNonNull(group.spec).bundles().get(index);
        Reservation bundle = new Reservation(new BundleId(group.address, index), group, node, amounts, gpus);
        group.bundles.put(index, bundle);
        group.unanswered++;
        ledger.allocations.add(bundle);
        ledger.endpoint.send(node.spec.id(), new ToNode.Reserve(bundle.id, amounts, bundle.gpus));
    }

    void held(Reservation bundle) {
        if (bundle.state == Reservation.State.OFFERED) {
            bundle.state = Reservation.State.HELD;
            if (--bundle.group.unanswered == 0) {
                advance(bundle.group);
            }
        }
    }

    /** A bundle was refused, was released, or is lost with its node. */
    void gone(Reservation bundle) {
        Group group = bundle.group;
        group.unanswered -= bundle.state == Reservation.State.OFFERED ? 1 : 0;
        ledger.allocations.remove(bundle);
        group.leaving.remove(bundle);
        group.bundles.remove(bundle.id.index(), bundle);
        group.judgedAt = -1;
        advance(group);
    }

    private void advance(Group group) {
        if (group.spec == null || group.ended != null) {
            return;
        }
        List<Reservation> uncommitted = group.bundles.values().stream()
                .filter(bundle -> bundle.state != Reservation.State.COMMITTED)
                .toList();
        if (!group.isComplete() && ledger.members.allHaveReported()) {
            uncommitted.forEach(this::release);
        } else if (group.isComplete() && group.unanswered == 0) {
            group.wasWhole = true;
            for (Reservation bundle : uncommitted) {
                bundle.state = Reservation.State.COMMITTED;
                ledger.endpoint.send(bundle.scope.node.spec.id(), new ToNode.Commit(bundle.id));
            }
            group.watchers.forEach(job -> ledger.endpoint.send(job, new ToJob.GroupIs(group.address, null)));
            group.watchers.clear();
            tellTrial(group);
            List.copyOf(group.demands).forEach(ledger.grants::review);
        }
        ledger.grants.review(group);
    }

    void release(Reservation bundle) {
        bundle.group.unanswered -= bundle.state == Reservation.State.OFFERED ? 1 : 0;
        bundle.state = Reservation.State.RELEASED;
        bundle.group.bundles.remove(bundle.id.index(), bundle);
        bundle.group.leaving.add(bundle);
        ledger.claims.dropAll(bundle.inside.claims);
        ledger.endpoint.send(bundle.scope.node.spec.id(), new ToNode.Release(bundle.id));
    }

    void endWithJob(Group group) {
        end(
                group,
                new Failure(Failure.Kind.CANCELLED, "group " + group.address + " ended with the job that reserved it"));
    }

    void droppedUnrecorded(GroupAddress address) {
        endQuietly(of(address), Failure.groupClosed(address));
    }

    void end(Group group, Failure why) {
        endQuietly(group, why);
        tellRecord(group, why);
    }

    private void endQuietly(Group group, Failure why) {
        if (group.ended == null) {
            group.ended = why;
            ended.put(group.address, why);
            table.remove(group.address);
            unconfirmed.remove(group);
            if (group.owner != null) {
                group.owner.groups.remove(group);
            }
            List.copyOf(group.bundles.values()).forEach(this::release);
            group.watchers.forEach(job -> ledger.endpoint.send(job, new ToJob.GroupIs(group.address, why)));
            group.demands.stream().map(demand -> demand.job).distinct().forEach(job -> tellUser(job, group, why));
            ledger.grants.review(group);
        }
    }

    private void tellUser(LedgerJob job, Group group, Failure why) {
        HostedActorSpec hosting = job.unstarted;
        if (hosting == null) {
            ledger.endpoint.send(job.id, new ToJob.GroupIs(group.address, why));
        } else {
            ledger.endpoint.post(
                    RecordId.ofActor(hosting.name()), null, new ToRecord.Unhostable(hosting.actor(), why.message()));
        }
    }

    private void tellRecord(Group group, Failure why) {
        ledger.endpoint.post(group.address.record(), null, new ToRecord.GroupEnded(group.address.id(), why));
    }

    /** Asks records about the groups that nodes or jobs have named, and that no record has vouched for. */
    void tick() {
        if (Math.abs(ledger.nowMs - lastAuditMs) >= AUDIT_EVERY_MS) {
            lastAuditMs = ledger.nowMs;
            unconfirmed.stream()
                    .filter(group -> group.spec == null || ledger.nowMs - group.firstHeardMs >= 2 * CONFIRM_AFTER_MS)
                    .forEach(group ->
                            ledger.endpoint.post(group.address.record(), null, new ToRecord.Audit(group.address)));
        }
    }

    boolean busy() {
        return !unconfirmed.isEmpty();
    }
}
