package dev.troupe.internal.blob;

import java.lang.foreign.MemorySegment;

/** An encoded value in the object store, held in place while this is open. */
public interface View extends AutoCloseable {
    /** Returns the bytes, which may be read only until {@link #close()}. */
    MemorySegment bytes();

    /**
     * Returns the same bytes, read-only, for a value that is read in place. They stay held until the segment, and every
     * slice and buffer made from it, has been collected.
     */
    MemorySegment retain();

    @Override
    void close();
}
