package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import dev.troupe.SerializationException;
import dev.troupe.internal.blob.View;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/** Kryo's input over an array or a view of any size, from which memory can also be taken whole. */
final class SegmentInput extends Input {
    private static final int BUFFER_BYTES = 8 * 1024;

    private final @Nullable View view;
    private @Nullable MemorySegment retained;

    /** The offset in the view of the first byte that is not in the buffer yet. */
    private long fetched;

    SegmentInput(byte[] bytes) {
        super(bytes);
        this.view = null;
    }

    SegmentInput(View view) {
        // Without a stream, Kryo takes a length beyond its buffer for corruption. This one is never read.
        super(InputStream.nullInputStream(), BUFFER_BYTES);
        this.view = view;
    }

    /** Returns a source for a graph that this process has encoded, past its tag. A large one is copied to the arena. */
    static SegmentInput ofGraph(Encoded encoded, Arena arena) {
        SegmentInput source;
        if (encoded instanceof SegmentedEncoding parts) {
            MemorySegment whole = arena.allocate(parts.size(), SegmentOutput.ALIGNMENT);
            parts.copyTo(whole);
            source = of(whole);
        } else {
            source = new SegmentInput(encoded.toBytes());
        }
        source.readByte();
        return source;
    }

    static SegmentInput of(MemorySegment content) {
        return new SegmentInput(new View() {
            @Override
            public MemorySegment bytes() {
                return content;
            }

            @Override
            public MemorySegment retain() {
                return content.asReadOnly();
            }

            @Override
            public void close() {}
        });
    }

    /** Returns a source for the same bytes, past their tag. */
    SegmentInput again() {
        SegmentInput source = view == null ? new SegmentInput(buffer) : new SegmentInput(view);
        source.retained = retained;
        source.readByte();
        return source;
    }

    @Override
    protected int fill(byte[] target, int offset, int count) {
        if (view == null) {
            return -1;
        }
        MemorySegment bytes = view.bytes();
        if (fetched == bytes.byteSize()) {
            return -1;
        }
        int length = (int) Math.min(count, bytes.byteSize() - fetched);
        MemorySegment.copy(bytes, ValueLayout.JAVA_BYTE, fetched, target, offset, length);
        fetched += length;
        return length;
    }

    /** Returns what {@link SegmentOutput#writeMemory} wrote. It may be read only during the decode. */
    MemorySegment readMemory(long size) {
        return whole().asSlice(pass(size, size >= SegmentOutput.LARGE_BYTES), size);
    }

    /** Returns memory that was written aligned, read-only, for the value to keep. */
    MemorySegment keepMemory(long size) {
        long offset = pass(size, true);
        if (view == null) {
            // An array of bytes promises no alignment, and one of longs cannot be seen as a ByteBuffer.
            MemorySegment bytes = whole().asSlice(offset, size);
            return Arena.ofAuto()
                    .allocate(size, SegmentOutput.ALIGNMENT)
                    .copyFrom(bytes)
                    .asReadOnly();
        }
        if (retained == null) {
            retained = view.retain();
        }
        return retained.asSlice(offset, size).asReadOnly();
    }

    /** Keeps all that follows the next aligned offset. */
    MemorySegment rest() {
        return keepMemory(whole().byteSize() - aligned());
    }

    private MemorySegment whole() {
        return view == null ? MemorySegment.ofArray(buffer) : view.bytes();
    }

    private long aligned() {
        return (total() + SegmentOutput.ALIGNMENT - 1) & -SegmentOutput.ALIGNMENT;
    }

    /** Moves past some memory, and returns its offset. */
    private long pass(long size, boolean aligned) {
        long start = aligned ? aligned() : total();
        long end = start + size;
        if (size < 0 || end > whole().byteSize()) {
            throw new SerializationException("the encoded value is cut short");
        }
        if (end <= total + limit) {
            position = (int) (end - total);
        } else {
            total = end;
            fetched = end;
            position = 0;
            limit = 0;
        }
        return start;
    }
}
