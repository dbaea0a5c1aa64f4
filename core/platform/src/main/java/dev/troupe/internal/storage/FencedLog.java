package dev.troupe.internal.storage;

import java.io.IOException;

/** One writer's hold on a log of batches. One thread appends, and any may read. */
public interface FencedLog extends AutoCloseable {
    /** Stands for one more than the epoch of the log's last writer. */
    long NEXT_EPOCH = -1;

    interface Reader {
        void batch(long position, byte[] bytes) throws IOException;
    }

    /**
     * Reads, in order, what earlier writers have left: every batch whose append returned, and perhaps the one that each
     * had under way. What one writer reads here, every later one reads too. A torn last write is dropped.
     *
     * @throws DamagedException if anything else is wrong with the log, or a newer release has written it
     */
    void replay(Reader reader) throws IOException;

    /**
     * Adds a batch, which survives a loss of power once this returns. Positions grow, and are not negative.
     *
     * <p>After any other {@link IOException} than those below, it is unknown whether the log has the batch. The next append
     * must be of the same bytes, and the log then has them once.
     *
     * @throws FencedException if another writer has taken over. The log may have the batch even so.
     */
    long append(byte[] batch) throws IOException;

    /**
     * Shows that no other writer has had an append succeed until this was called.
     *
     * @throws FencedException if another has taken over
     */
    void checkHeld() throws IOException;

    /** Reads a batch again. */
    byte[] read(long position) throws IOException;

    /** Lets the storage discard the batches before a position. It may keep some, and {@link #replay} may then give them. */
    void dropBefore(long position) throws IOException;

    @Override
    void close();
}
