package dev.troupe.internal.journal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.pekko.dispatch.Futures;
import org.apache.pekko.persistence.AtomicWrite;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.journal.japi.AsyncWriteJournal;
import scala.concurrent.Future;
import scala.jdk.javaapi.CollectionConverters;

public final class MemoryJournalPlugin extends AsyncWriteJournal {
    private final MemoryJournal journal = MemoryJournal.of(context().system());

    @Override
    public Future<Iterable<Optional<Exception>>> doAsyncWriteMessages(Iterable<AtomicWrite> writes) {
        List<Optional<Exception>> rejections = new ArrayList<>();
        for (AtomicWrite write : writes) {
            CollectionConverters.asJava(write.payload()).forEach(journal::write);
            rejections.add(Optional.empty());
        }
        return Futures.successful(rejections);
    }

    @Override
    public Future<Void> doAsyncDeleteMessagesTo(String persistenceId, long toSequenceNr) {
        return Futures.failed(new UnsupportedOperationException("each write trims this journal"));
    }

    @Override
    public Future<Void> doAsyncReplayMessages(
            String persistenceId, long from, long to, long max, Consumer<PersistentRepr> replay) {
        journal.read(persistenceId)
                .filter(event -> max > 0 && from <= event.sequenceNr() && event.sequenceNr() <= to)
                .ifPresent(replay);
        return Futures.successful(null);
    }

    @Override
    public Future<Long> doAsyncReadHighestSequenceNr(String persistenceId, long from) {
        return Futures.successful(
                journal.read(persistenceId).map(PersistentRepr::sequenceNr).orElse(0L));
    }
}
