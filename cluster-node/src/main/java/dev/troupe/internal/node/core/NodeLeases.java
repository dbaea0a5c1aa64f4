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

final class NodeLeases {
    private final Endpoint endpoint;
    private final Scope own;
    private final Map<BundleId, Scope> bundles = new LinkedHashMap<>();
    private final Map<LeaseId, Lease> table = new LinkedHashMap<>();

    /** Where a loan has ended since the last flush. */
    private final Set<Scope> maybeOverdrawn = new LinkedHashSet<>();

    /** Resources that leases are taken from: the node's own, or a bundle's. */
    private static final class Scope {
        final FreeResources free;
        final ToNode.@Nullable Reserve bundle;
        final SequencedSet<Lease> leases = new LinkedHashSet<>();
        boolean committed;
        boolean released;

        /** Its node is being drained. */
        boolean moving;

        Scope(FreeResources free, ToNode.@Nullable Reserve bundle) {
            this.free = free;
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
        private final Scope scope;
        private final List<Integer> gpus;

        private Lease(ToLedger.HeldLease offer, Scope scope, Worker worker) {
            id = offer.id();
            job = offer.job();
            shape = offer.shape();
            gpus = offer.gpus();
            this.scope = scope;
            this.worker = worker;
        }

        long cpus() {
            return shape.resources().get(Amounts.CPU);
        }

        ToLedger.HeldLease held() {
            return new ToLedger.HeldLease(
                    id, job, shape, scope.bundle == null ? null : scope.bundle.bundle(), gpus, lent);
        }
    }

    NodeLeases(Amounts total, Endpoint endpoint) {
        this.endpoint = endpoint;
        own = new Scope(new FreeResources(total), null);
    }

    Collection<Lease> all() {
        return table.values();
    }

    boolean contains(LeaseId id) {
        return table.containsKey(id);
    }

    List<ToLedger.HeldBundle> bundles() {
        return bundles.values().stream()
                .map(scope -> {
                    ToNode.Reserve bundle = requireNonNull(scope.bundle);
                    return new ToLedger.HeldBundle(
                            bundle.bundle(), bundle.amounts(), bundle.gpus(), scope.committed, scope.released);
                })
                .toList();
    }

    private @Nullable Scope scopeOf(ToLedger.HeldLease offer) {
        return offer.bundle() == null ? own : bundles.get(offer.bundle());
    }

    boolean fits(ToLedger.HeldLease offer) {
        Scope scope = scopeOf(offer);
        return scope != null
                && !scope.released
                && scope.free.seenBy(offer.shape()).fits(offer.shape().resources(), offer.gpus());
    }

    void add(ToLedger.HeldLease offer, Worker worker) {
        Lease lease = new Lease(offer, requireNonNull(scopeOf(offer)), worker);
        table.put(lease.id, lease);
        lease.scope.leases.add(lease);
        lease.scope.free.take(lease.shape.resources(), lease.gpus);
        lease.scope.free.keep(lease.shape.actor() ? lease.shape.resources() : Amounts.NONE, 1);
    }

    @Nullable
    Lease end(LeaseId id) {
        Lease lease = table.remove(id);
        if (lease == null) {
            return null;
        }
        Scope scope = lease.scope;
        if (lease.lent) {
            scope.free.lend(lease.shape.resources(), false);
        }
        scope.leases.remove(lease);
        scope.free.giveBack(lease.shape.resources(), lease.gpus);
        scope.free.keep(lease.shape.actor() ? lease.shape.resources() : Amounts.NONE, -1);
        if (scope.free.cpus() < 0) {
            maybeOverdrawn.add(scope);
        }
        endpoint.tellLedger(new ToLedger.LeaseEnded(id));
        endIfDone(scope);
        if (scope.moving) {
            endMovingBundles();
        }
        return lease;
    }

    void lend(LeaseId id, boolean lent) {
        Lease lease = table.get(id);
        if (lease != null && lease.lent != lent) {
            lease.lent = lent;
            lease.scope.free.lend(lease.shape.resources(), lent);
            if (lease.scope.free.cpus() < 0) {
                maybeOverdrawn.add(lease.scope);
            }
            endpoint.tellLedger(new ToLedger.Lent(id, lent));
            if (lease.scope.moving && !lent) {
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
        for (Scope scope : maybeOverdrawn) {
            long owed = -scope.free.cpus()
                    - scope.leases.stream()
                            .filter(lease -> lease.recalled && !lease.lent)
                            .mapToLong(Lease::cpus)
                            .sum();
            for (Iterator<Lease> each = scope.leases.reversed().iterator(); owed > 0 && each.hasNext(); ) {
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
        if (!own.free.firm().fits(offer.amounts(), offer.gpus())) {
            endpoint.tellLedger(new ToLedger.BundleEnded(offer.bundle()));
            return;
        }
        own.free.take(offer.amounts(), offer.gpus());
        own.free.keep(offer.amounts(), 1);
        bundles.put(offer.bundle(), new Scope(new FreeResources(offer.amounts(), offer.gpus()), offer));
        endpoint.tellLedger(new ToLedger.BundleHeld(offer.bundle()));
    }

    void commit(BundleId id) {
        Scope scope = bundles.get(id);
        if (scope != null) {
            scope.committed = true;
        }
    }

    void release(BundleId id) {
        Scope scope = bundles.get(id);
        if (scope != null) {
            scope.released = true;
            scope.leases.forEach(lease -> recall(lease.id));
            endIfDone(scope);
        }
    }

    /** Gives up every bundle as soon as it is not needed here, so that the ledger places it elsewhere. */
    void moveBundles() {
        bundles.values().forEach(scope -> scope.moving = true);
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

    private void endIfDone(Scope scope) {
        ToNode.Reserve bundle = scope.bundle;
        if (bundle != null && scope.released && scope.leases.isEmpty()) {
            bundles.remove(bundle.bundle());
            own.free.giveBack(bundle.amounts(), bundle.gpus());
            own.free.keep(bundle.amounts(), -1);
            endpoint.tellLedger(new ToLedger.BundleEnded(bundle.bundle()));
        }
    }
}
