package dev.troupe.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.journal.Journal;
import dev.troupe.internal.journal.JournalEntry;
import java.util.function.LongConsumer;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;

/**
 * Hands out the ledger's epochs, as a number in the journal. Of two heads that race for one, the second fails to write,
 * and its actor stops.
 */
final class Epochs extends EventSourcedBehavior<LongConsumer, JournalEntry, JournalEntry> {
    private final Journal journal;

    Epochs(Journal journal) {
        super(PersistenceId.ofUniqueId("ledger"));
        this.journal = journal;
    }

    @Override
    public JournalEntry emptyState() {
        return entry(0);
    }

    @Override
    public CommandHandler<LongConsumer, JournalEntry, JournalEntry> commandHandler() {
        return (last, taker) ->
                Effect().persist(entry(epoch(last) + 1)).thenRun((JournalEntry taken) -> taker.accept(epoch(taken)));
    }

    @Override
    public EventHandler<JournalEntry, JournalEntry> eventHandler() {
        return (_, entry) -> entry;
    }

    @Override
    public RetentionCriteria retentionCriteria() {
        return journal.retention();
    }

    private static JournalEntry entry(long epoch) {
        return new JournalEntry(true, Long.toString(epoch).getBytes(UTF_8));
    }

    private static long epoch(JournalEntry entry) {
        return Long.parseLong(new String(entry.json(), UTF_8));
    }
}
