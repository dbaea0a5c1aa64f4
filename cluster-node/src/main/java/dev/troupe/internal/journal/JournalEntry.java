package dev.troupe.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * An event or a snapshot. Each holds a whole state, so the newest is all that recovery needs.
 *
 * @param live stored beside the JSON, so that a query finds the records to wake without reading them
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed, and compared by sameAs.
public record JournalEntry(boolean live, byte[] json) {
    /** What a record has before its first write. */
    public static final JournalEntry NOTHING = new JournalEntry(false, "null".getBytes(UTF_8));

    public boolean sameAs(JournalEntry other) {
        return live == other.live && Arrays.equals(json, other.json);
    }
}
