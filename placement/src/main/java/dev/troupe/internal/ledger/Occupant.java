package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A lease or a bundle: something that takes resources from a scope. */
abstract sealed class Occupant permits GrantedLease, Reservation {
    final ResourceScope scope;
    final Amounts amounts;
    final List<Integer> gpus;

    /** A claim has counted on its going. */
    boolean awaited;
    /** The turn of that claim's request. No later request counts on it, so one that stays for long is seldom waited for. */
    long awaitedAtTurn;

    LeaseRevocation.@Nullable Lapse outlasted;

    boolean gone;

    Occupant(ResourceScope scope, Amounts amounts, List<Integer> gpus) {
        this.scope = scope;
        this.amounts = amounts;
        this.gpus = gpus;
    }

    /** Says whose it is, for explanations. */
    abstract String holder();

    /** Returns whether it is a task's lease, which can be asked back. */
    abstract boolean isTask();

    final boolean isRunningTask() {
        return isTask() && !isLent();
    }

    /** Adds what it has to the free resources, as if it had gone. */
    final void vacate(FreeResources free) {
        free.giveBack(amounts, gpus);
        free.keep(isTask() ? Amounts.NONE : amounts, -1);
    }

    /** Returns whether its CPUs are free in its scope already. */
    abstract boolean isLent();
}
