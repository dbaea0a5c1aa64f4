package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A lease or a bundle: something that takes resources from a room. */
abstract sealed class Occupant permits Granted, Reservation {
    final Room room;
    final Amounts amounts;
    final List<Integer> gpus;

    /** A claim has counted on its going. */
    boolean awaited;
    /** The turn of that claim's request. No later request counts on it, so one that stays for long is seldom waited for. */
    long awaitedAtTurn;

    Claims.@Nullable Lapse outlasted;

    boolean gone;

    Occupant(Room room, Amounts amounts, List<Integer> gpus) {
        this.room = room;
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

    /** Adds what it has to a tally, as if it had gone. */
    final void vacate(Tally tally) {
        tally.giveBack(amounts, gpus);
        tally.keep(isTask() ? Amounts.NONE : amounts, -1);
    }

    /** Returns whether its CPUs are in its room's tally already. */
    abstract boolean isLent();
}
