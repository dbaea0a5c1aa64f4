package dev.troupe.internal.job;

import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToLedger;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/** The job's leases of one shape, and the work that waits for them. */
final class Pool {
    /** How much work may queue on a lease: enough to cover the way to the worker and back. */
    private static final int PIPELINE_MICROS = 4000;

    private static final int DEEPEST_PIPELINE = 512;

    final Shape shape;
    final Backlog backlog = new Backlog(this);
    final SequencedSet<Lease> idle = new LinkedHashSet<>();
    int leases;
    boolean dirty;
    ToLedger.Demand declared;

    private double meanMicros = -1;

    Pool(Shape shape) {
        this.shape = shape;
        declared = new ToLedger.Demand(shape, 0, 0, 0, List.of());
    }

    void withdraw(Work work) {
        backlog.withdraw(work);
    }

    int wanted() {
        return leases + backlog.size();
    }

    ToLedger.Demand demand() {
        boolean waits = backlog.size() > 0;
        // With nothing waiting, the leases keep the standing of the work that they were granted for.
        return new ToLedger.Demand(
                shape,
                wanted(),
                waits ? backlog.priority() : declared.priority(),
                waits ? backlog.depth() : declared.depth(),
                backlog.favourites());
    }

    /** Returns whether the ledger must hear now. Small growth while it has unmet demand anyway can wait for a tick. */
    boolean demandIsUrgent() {
        if (backlog.size() == 0) {
            return false;
        }
        int said = declared.leases();
        return (wanted() > said && (said <= leases || wanted() >= 2 * said))
                || backlog.priority() != declared.priority()
                || backlog.depth() > declared.depth()
                || !declared.near().containsAll(backlog.favourites());
    }

    void observe(long micros) {
        // One long task must not keep short ones from being pipelined for long.
        double bounded = Math.min((double) micros, 4.0 * PIPELINE_MICROS);
        meanMicros = meanMicros < 0 ? bounded : 0.75 * meanMicros + 0.25 * bounded;
    }

    int pipelineDepth() {
        return meanMicros < 0 ? 1 : (int) Math.min(DEEPEST_PIPELINE, 1 + PIPELINE_MICROS / (meanMicros + 1));
    }
}
