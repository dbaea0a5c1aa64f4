package dev.troupe.internal.codec;

import java.lang.foreign.MemorySegment;
import java.util.List;

/** A value as bytes. Large arrays and buffers are not copied, so it is valid only until the value changes. */
public interface Encoded {
    long size();

    List<MemorySegment> parts();

    /** Returns the parts as one array, which nobody may change. For small values only. */
    byte[] toBytes();

    List<Handle> handles();
}
