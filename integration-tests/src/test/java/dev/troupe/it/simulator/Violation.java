package dev.troupe.it.simulator;

import dev.troupe.internal.wire.RefId;

/** An invariant does not hold. */
final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1;

    final Invariant invariant;

    /** The task, actor or object that it went wrong for; null if there is none. */
    final transient RefId subject;

    Violation(Invariant invariant, RefId subject, String detail) {
        super(invariant + ": " + (subject == null ? "" : subject + " ") + detail);
        this.invariant = invariant;
        this.subject = subject;
    }
}
