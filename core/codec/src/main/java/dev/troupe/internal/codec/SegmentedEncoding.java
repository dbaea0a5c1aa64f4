package dev.troupe.internal.codec;

import java.lang.foreign.MemorySegment;
import java.util.List;

record SegmentedEncoding(List<MemorySegment> parts, List<Handle> handles, long size) implements Encoded {
    SegmentedEncoding(List<MemorySegment> parts, List<Handle> handles) {
        this(parts, handles, sizeOf(parts));
    }

    @Override
    public byte[] toBytes() {
        byte[] bytes = new byte[Math.toIntExact(size)];
        copyTo(MemorySegment.ofArray(bytes));
        return bytes;
    }

    void copyTo(MemorySegment whole) {
        long offset = 0;
        for (MemorySegment part : parts) {
            MemorySegment.copy(part, 0, whole, offset, part.byteSize());
            offset += part.byteSize();
        }
    }

    private static long sizeOf(List<MemorySegment> parts) {
        long size = 0;
        for (MemorySegment part : parts) {
            size += part.byteSize();
        }
        return size;
    }
}
