package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Shape;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/** One job's demand for one shape, and the leases that meet it. */
final class LeaseDemand extends Request {
    final LedgerJob job;
    final Shape shape;
    final SequencedSet<GrantedLease> leases = new LinkedHashSet<>();
    int wanted;
    int lent;
    boolean brief;
    List<NodeId> near = List.of();

    LeaseDemand(LedgerJob job, Shape shape) {
        this.job = job;
        this.shape = shape;
    }

    @Override
    int unmet() {
        return Math.max(0, wanted - leases.size());
    }

    @Override
    LedgerJob payer() {
        return job;
    }
}
