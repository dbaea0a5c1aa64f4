package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Writes the values that are read in place: segments, blobs, and the remaining bytes of buffers. */
final class InPlaceSerializer extends Serializer<Object> {
    @Override
    public void write(Kryo kryo, Output output, Object value) {
        MemorySegment memory = switch (value) {
            case ByteBuffer buffer -> {
                output.writeBoolean(buffer.order().equals(ByteOrder.BIG_ENDIAN));
                yield MemorySegment.ofBuffer(buffer);
            }
            case SegmentBlob blob -> blob.content();
            default -> (MemorySegment) value;
        };
        if (!memory.scope().isAlive()) {
            throw new Refusal("a MemorySegment", "its arena is closed");
        }
        if (!memory.isAccessibleBy(Thread.currentThread())) {
            throw new Refusal("a MemorySegment", "its arena is confined to another thread");
        }
        Sink sink = (Sink) output;
        sink.writeVarLong(memory.byteSize(), true);
        sink.align();
        sink.writeMemory(memory);
    }

    @Override
    public Object read(Kryo kryo, Input input, Class<?> type) {
        if (ByteBuffer.class.isAssignableFrom(type)) {
            ByteOrder order = input.readBoolean() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
            return memory(input).asByteBuffer().order(order);
        }
        return type == SegmentBlob.class ? new SegmentBlob(memory(input)) : memory(input);
    }

    private static MemorySegment memory(Input input) {
        return ((Source) input).keepMemory(input.readVarLong(true));
    }
}
