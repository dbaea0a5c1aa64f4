package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Kryo's output, kept as a list of parts so that it has no limit and can take in large memory without a copy. */
final class SegmentOutput extends Output {
    static final int ALIGNMENT = 64;

    /** Memory of this many bytes or more becomes a part of its own, and is aligned. */
    static final int LARGE_BYTES = 8 * 1024;

    private static final int BUFFER_BYTES = 32 * 1024;

    private List<MemorySegment> parts = new ArrayList<>();

    SegmentOutput() {
        super(BUFFER_BYTES, BUFFER_BYTES);
    }

    /** Kryo calls this when the buffer is full. */
    @Override
    public void flush() {
        if (position > 0) {
            parts.add(MemorySegment.ofArray(toBytes()));
            total += position;
            position = 0;
        }
    }

    // Kryo's would make every NaN the same.
    @Override
    public void writeDouble(double value) {
        writeLong(Double.doubleToRawLongBits(value));
    }

    @Override
    public void writeFloat(float value) {
        writeInt(Float.floatToRawIntBits(value));
    }

    void align() {
        writeBytes(new byte[(int) (-total() & (ALIGNMENT - 1))]);
    }

    /** Writes memory, without its length. */
    void writeMemory(MemorySegment memory) {
        long size = memory.byteSize();
        if (size < LARGE_BYTES) {
            require((int) size);
            MemorySegment.copy(memory, ValueLayout.JAVA_BYTE, 0, buffer, position, (int) size);
            position += (int) size;
        } else {
            align();
            flush();
            parts.add(memory);
            total += size;
        }
    }

    /** Returns what was written, and starts again. */
    Encoded finish(List<Handle> handles) {
        Encoded encoded;
        if (parts.isEmpty()) {
            encoded = new Bytes(toBytes(), handles);
        } else {
            flush();
            encoded = new SegmentedEncoding(Collections.unmodifiableList(parts), handles);
            parts = new ArrayList<>();
        }
        reset();
        return encoded;
    }
}
