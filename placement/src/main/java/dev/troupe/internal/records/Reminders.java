package dev.troupe.internal.records;

import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import java.util.List;

/** Paces a record's reminders to the ledger, which keeps nothing over a head change. */
final class Reminders {
    private static final int TICKS_BETWEEN = 4;

    private final RecordId self;
    private int ticks;

    Reminders(RecordId self) {
        this.self = self;
    }

    /** Counts a tick, and returns whether a reminder is due at it. One is at the first. */
    boolean due() {
        return ticks++ % TICKS_BETWEEN == 0;
    }

    Frame toLedger(ToLedger message) {
        return new Frame(self, LedgerId.CURRENT, null, 0, 0, List.of(message));
    }

    Frame replyTo(Frame request, ToJob message) {
        return new Frame(self, request.from(), request.route(), 0, 0, List.of(message));
    }
}
