package dev.troupe.internal.entity.core;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One entity's calls. It is kept only while it has any. */
final class Mailbox {
    final String key;
    final Deque<Turn> waiting = new ArrayDeque<>(2);

    @Nullable
    Turn running;

    /** A call that is being failed out of its turn, as it closes a cycle. */
    @Nullable
    Turn aside;

    /** What an earlier host has left unfinished, and this one cannot finish. */
    List<ShardRecord.Unfinished> stranded = List.of();

    /** Until then other calls wait for the caller of such a call to send it again, with its code. */
    long patientUntilMs;

    Mailbox(String key) {
        this.key = key;
    }

    boolean isBusy() {
        return running != null || aside != null;
    }
}
