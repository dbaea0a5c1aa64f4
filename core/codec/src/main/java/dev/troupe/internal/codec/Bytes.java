package dev.troupe.internal.codec;

import java.lang.foreign.MemorySegment;
import java.util.List;

@SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
record Bytes(byte[] bytes, List<Handle> handles) implements Encoded {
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
}
