package dev.troupe.it.simulator;

import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.session.core.RefTable;
import dev.troupe.internal.wire.Outcome;

/** One instance of a ref in users' code. */
final class SimulatedRef implements RefTable.Instance {
    /** Null if it is a rank or a call to one, which the history knows nothing of. */
    final Fact fact;

    private final RefState cell;

    /** The job keeps it for another reason than a hold by this process. */
    boolean borrowed;

    boolean tracked;
    boolean unreachable;

    SimulatedRef(Fact fact, RefState cell) {
        this.fact = fact;
        this.cell = cell;
    }

    @Override
    public RefState cell() {
        return cell;
    }

    Outcome outcome() {
        return cell.outcome();
    }
}
