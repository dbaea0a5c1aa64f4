package dev.troupe.internal.node.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.ledger.FreeResources;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The node's leases, its bundles, and the loans within each. */
final class NodeLeases {
    private final Endpoint endpoint;
    private final Room own;
    private final Map<BundleId, Room> bundles = new LinkedHashMap<>();
    private final Map<LeaseId, Lease> table = new LinkedHashMap<>();

    /** Where a loan has ended since the last flush. */
    private final Set<Room> maybeOverdrawn = new LinkedHashSet<>();

    /** Resources that leases are taken from: the node's own, or a bundle's. */
    private static final class Room {
        final FreeResources tally;
        final ToNode.@Nullable Reserve bundle;
        final SequencedSet<Lease> leases = new LinkedHashSet<>();
        boolean committed;
        boolean released;

        /** Its node is being drained. */
        boolean moving;

        Room(FreeResources tally, ToNode.@Nullable Reserve bundle) {
            this.tally = tally;
            this.bundle = bundle;
        }
    }

    static final class Lease {
        final LeaseId id;
        final JobId job;
        final Shape shape;
        final Worker worker;
        boolean lent;
        boolean recalled;
        private final Room room;
        private final List<Integer> gpus;

        private Lease(ToLedger.HeldLease offer, Room room, Worker worker) {
            id = offer.id();
            job = offer.job();
            shape = offer.shape();
            gpus = offer.gpus();
            this.room = room;
            this.worker = worker;
        }

        long cpus() {
            return shape.resources().get(Amounts.CPU);
        }

        ToLedger.HeldLease held() {
            return new ToLedger.HeldLease(
                    id, job, shape, room.bundle == null ? null : room.bundle.bundle(), gpus, lent);
        }
    }

    NodeLeases(Amounts total, Endpoint endpoint) {
        this.endpoint = endpoint;
        own = new Room(new FreeResources(total), null);
    }

    Collection<Lease> all() {
        return table.values();
    }

    boolean contains(LeaseId id) {
        return table.containsKey(id);
    }

    List<ToLedger.HeldBundle> bundles() {
        return bundles.values().stream()
                .map(room -> {
                    ToNode.Reserve bundle = requireNonNull(room.bundle);
                    return new ToLedger.HeldBundle(
                            bundle.bundle(), bundle.amounts(), bundle.gpus(), room.committed, room.released);
                })
                .toList();
    }

    private @Nullable Room roomOf(ToLedger.HeldLease offer) {
        return offer.bundle() == null ? own : bundles.get(offer.bundle());
    }

    boolean fits(ToLedger.HeldLease offer) {
        Room room = roomOf(offer);
        return room != null
                && !room.released
                && room.tally.seenBy(offer.shape()).fits(offer.shape().resources(), offer.gpus());
    }

    void add(ToLedger.HeldLease offer, Worker worker) {
        Lease lease = new Lease(offer, requireNonNull(roomOf(offer)), worker);
        table.put(lease.id, lease);
        lease.room.leases.add(lease);
        lease.room.tally.take(lease.shape.resources(), lease.gpus);
        lease.room.tally.keep(lease.shape.actor() ? lease.shape.resources() : Amounts.NONE, 1);
    }

    @Nullable
    Lease end(LeaseId id) {
        Lease lease = table.remove(id);
        if (lease == null) {
            return null;
        }
        Room room = lease.room;
        if (lease.lent) {
            room.tally.lend(lease.shape.resources(), false);
        }
        room.leases.remove(lease);
        room.tally.giveBack(lease.shape.resources(), lease.gpus);
        room.tally.keep(lease.shape.actor() ? lease.shape.resources() : Amounts.NONE, -1);
        if (room.tally.cpus() < 0) {
            maybeOverdrawn.add(room);
        }
        endpoint.tellLedger(new ToLedger.LeaseEnded(id));
        endIfDone(room);
        if (room.moving) {
            endMovingBundles();
        }
        return lease;
    }

    void lend(LeaseId id, boolean lent) {
        Lease lease = table.get(id);
        if (lease != null && lease.lent != lent) {
            lease.lent = lent;
            lease.room.tally.lend(lease.shape.resources(), lent);
            if (lease.room.tally.cpus() < 0) {
                maybeOverdrawn.add(lease.room);
            }
            endpoint.tellLedger(new ToLedger.Lent(id, lent));
            if (lease.room.moving && !lent) {
                endMovingBundles();
            }
        }
    }

    void setRetriable(LeaseId id, boolean retriable) {
        Lease lease = table.get(id);
        if (lease != null && retriable) {
            lease.worker.unretriable.remove(id);
        } else if (lease != null) {
            lease.worker.unretriable.add(id);
        }
    }

    void recall(LeaseId id) {
        Lease lease = table.get(id);
        if (lease != null && !lease.recalled && !lease.shape.actor()) {
            lease.recalled = true;
            endpoint.send(lease.job, new ToJob.Recall(id));
        }
    }

    /** A lender resumes at once. If that overdraws the CPUs, the youngest tasks give theirs up when they finish. */
    void recallOverdraft() {
        if (maybeOverdrawn.isEmpty()) {
            return;
        }
        for (Room room : maybeOverdrawn) {
            long owed = -room.tally.cpus()
                    - room.leases.stream()
                            .filter(lease -> lease.recalled && !lease.lent)
                            .mapToLong(Lease::cpus)
                            .sum();
            for (Iterator<Lease> each = room.leases.reversed().iterator(); owed > 0 && each.hasNext(); ) {
                Lease lease = each.next();
                if (!lease.shape.actor() && !lease.lent && !lease.recalled && lease.cpus() > 0) {
                    owed -= lease.cpus();
                    recall(lease.id);
                }
            }
        }
        maybeOverdrawn.clear();
    }

    void reserve(ToNode.Reserve offer) {
        if (!own.tally.firm().fits(offer.amounts(), offer.gpus())) {
            endpoint.tellLedger(new ToLedger.BundleEnded(offer.bundle()));
            return;
        }
        own.tally.take(offer.amounts(), offer.gpus());
        own.tally.keep(offer.amounts(), 1);
        bundles.put(offer.bundle(), new Room(new FreeResources(offer.amounts(), offer.gpus()), offer));
        endpoint.tellLedger(new ToLedger.BundleHeld(offer.bundle()));
    }

    void commit(BundleId id) {
        Room room = bundles.get(id);
        if (room != null) {
            room.committed = true;
        }
    }

    void release(BundleId id) {
        Room room = bundles.get(id);
        if (room != null) {
            room.released = true;
            room.leases.forEach(lease -> recall(lease.id));
            endIfDone(room);
        }
    }

    /** Gives up every bundle as soon as it is not needed here, so that the ledger places it elsewhere. */
    void moveBundles() {
        bundles.values().forEach(room -> room.moving = true);
        endMovingBundles();
    }

    /** An empty bundle stays while a task of its group is here, or a blocked actor, whose children may need it. */
    private void endMovingBundles() {
        Set<GroupAddress> inUse = bundles.entrySet().stream()
                .filter(each -> each.getValue().leases.stream().anyMatch(lease -> lease.lent || !lease.shape.actor()))
                .map(each -> each.getKey().group())
                .collect(Collectors.toSet());
        bundles.entrySet().stream()
                .filter(each -> each.getValue().moving
                        && each.getValue().leases.isEmpty()
                        && !inUse.contains(each.getKey().group()))
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::release);
    }

    boolean isEmpty() {
        return table.isEmpty() && bundles.isEmpty();
    }

    private void endIfDone(Room room) {
        ToNode.Reserve bundle = room.bundle;
        if (bundle != null && room.released && room.leases.isEmpty()) {
            bundles.remove(bundle.bundle());
            own.tally.giveBack(bundle.amounts(), bundle.gpus());
            own.tally.keep(bundle.amounts(), -1);
            endpoint.tellLedger(new ToLedger.BundleEnded(bundle.bundle()));
        }
    }
}
