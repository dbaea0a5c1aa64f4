package dev.troupe.internal.codec;

import java.lang.foreign.MemorySegment;
import java.util.List;

/** An encoding that is one array. */
final class Bytes implements Encoded {
    private final byte[] bytes;
    private final List<Handle> handles;

    Bytes(byte[] bytes, List<Handle> handles) {
        this.bytes = bytes;
        this.handles = handles;
    }

    @Override
    public long size() {
        return bytes.length;
    }

    @Override
    public List<MemorySegment> parts() {
        return List.of(MemorySegment.ofArray(bytes));
    }

    @Override
    public byte[] toBytes() {
        return bytes;
    }

    @Override
    public List<Handle> handles() {
        return handles;
    }
}
