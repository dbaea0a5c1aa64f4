package dev.troupe.internal.node.core;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.ledger.Tally;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** The node's leases and loans. */
final class Leases {
    private final Endpoint endpoint;
    private final Tally tally;
    private final SequencedMap<LeaseId, Lease> table = new LinkedHashMap<>();
    private boolean loanEnded;

    static final class Lease {
        final LeaseId id;
        final JobId job;
        final Shape shape;
        final Worker worker;
        boolean lent;
        boolean recalled;

        Lease(LeaseId id, JobId job, Shape shape, Worker worker) {
            this.id = id;
            this.job = job;
            this.shape = shape;
            this.worker = worker;
        }

        long cpus() {
            return shape.resources().get(Amounts.CPU);
        }
    }

    Leases(Amounts total, Endpoint endpoint) {
        this.endpoint = endpoint;
        tally = new Tally(total);
    }

    boolean fits(Shape shape) {
        return tally.fits(shape);
    }

    void add(Lease lease) {
        table.put(lease.id, lease);
        tally.take(lease.shape);
    }

    @Nullable
    Lease end(LeaseId id) {
        Lease lease = table.remove(id);
        if (lease != null) {
            tally.giveBack(lease.shape, lease.lent);
            loanEnded |= lease.lent;
            endpoint.tellLedger(new ToLedger.LeaseEnded(id));
        }
        return lease;
    }

    void lend(LeaseId id, boolean lent) {
        Lease lease = table.get(id);
        if (lease != null && lease.lent != lent) {
            lease.lent = lent;
            loanEnded |= !lent;
            tally.lend(lease.shape.resources(), lent);
            endpoint.tellLedger(new ToLedger.Lent(id, lent));
        }
    }

    /** A lender resumes at once. If that overdraws the CPUs, the youngest tasks give theirs up when they finish. */
    void recallOverdraft() {
        if (!loanEnded || tally.cpus() >= 0) {
            loanEnded = false;
            return;
        }
        loanEnded = false;
        long owed = -tally.cpus()
                - table.values().stream()
                        .filter(lease -> lease.recalled && !lease.lent)
                        .mapToLong(Lease::cpus)
                        .sum();
        for (Iterator<Lease> each = table.reversed().values().iterator(); owed > 0 && each.hasNext(); ) {
            Lease lease = each.next();
            if (!lease.shape.actor() && !lease.lent && !lease.recalled && lease.cpus() > 0) {
                lease.recalled = true;
                owed -= lease.cpus();
                endpoint.send(lease.job, new ToJob.Recall(lease.id));
            }
        }
    }

    Collection<Lease> all() {
        return table.values();
    }
}
