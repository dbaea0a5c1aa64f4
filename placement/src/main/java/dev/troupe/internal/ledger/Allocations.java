package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.ToNode;
import java.util.List;

/** The one place where resources change hands, so that the rooms, the index and the jobs' shares always agree. */
final class Allocations {
    private final Ledger ledger;

    Allocations(Ledger ledger) {
        this.ledger = ledger;
    }

    void add(GrantedLease lease) {
        lease.room.node.leases.put(lease.id, lease);
        lease.room.node.count(lease.want.shape, 1, 1);
        lease.want.leases.add(lease);
        charge(lease, 1);
        enter(lease);
        ledger.grants.review(lease.want);
    }

    void remove(GrantedLease lease) {
        lend(lease, false);
        lease.room.node.leases.remove(lease.id);
        lease.room.node.count(lease.want.shape, -1, -1);
        lease.want.leases.remove(lease);
        charge(lease, -1);
        leave(lease);
        ledger.grants.review(lease.want);
    }

    void lend(GrantedLease lease, boolean lent) {
        if (lease.lent != lent) {
            charge(lease, -1);
            lease.lent = lent;
            charge(lease, 1);
            lease.want.lent += lent ? 1 : -1;
            lease.room.tally.lend(lease.amounts, lent);
            lease.room.node.count(lease.want.shape, 0, lent ? -1 : 1);
            changed(lease.room, lent);
        }
    }

    /** Asks for a task's lease back at its next task boundary. */
    void recall(GrantedLease lease) {
        charge(lease, -1);
        lease.awaited = true;
        ledger.endpoint.send(lease.room.node.spec.id(), new ToNode.Recall(lease.id));
    }

    /** A lease in a bundle is paid for with the bundle. */
    private static void charge(GrantedLease lease, int sign) {
        if (lease.room.bundle == null && !lease.lent && (!lease.awaited || lease.want.shape.actor())) {
            LedgerJob.add(lease.want.job.used, lease.amounts, sign);
        }
    }

    void add(Reservation bundle) {
        bundle.room.node.bundles.put(bundle.id, bundle);
        charge(bundle);
        enter(bundle);
    }

    /** Counts a bundle towards its owner's share, once that is known. */
    void charge(Reservation bundle) {
        if (bundle.payer == null && bundle.group.owner != null) {
            bundle.payer = bundle.group.owner;
            LedgerJob.add(bundle.payer.used, bundle.amounts, 1);
        }
    }

    void remove(Reservation bundle) {
        List.copyOf(bundle.inside.occupants).forEach(lease -> remove((GrantedLease) lease));
        bundle.room.node.bundles.remove(bundle.id);
        if (bundle.payer != null) {
            LedgerJob.add(bundle.payer.used, bundle.amounts, -1);
        }
        ledger.claims.dropAll(bundle.inside.claims);
        leave(bundle);
    }

    private void enter(Occupant occupant) {
        occupant.room.occupants.add(occupant);
        occupant.room.tally.take(occupant.amounts, occupant.gpus);
        occupant.room.tally.keep(occupant.isTask() ? Amounts.NONE : occupant.amounts, 1);
        changed(occupant.room, false);
    }

    private void leave(Occupant occupant) {
        occupant.gone = true;
        if (occupant.outlasted != null) {
            occupant.outlasted.cameTooSoon();
        }
        occupant.room.occupants.remove(occupant);
        occupant.vacate(occupant.room.tally);
        changed(occupant.room, true);
    }

    private void changed(ResourceScope room, boolean freed) {
        room.node.lastBusyMs = ledger.nowMs;
        if (room.bundle == null) {
            ledger.members.index.update(room.node);
        }
        if (freed) {
            ledger.grants.reconsider();
        }
    }
}
