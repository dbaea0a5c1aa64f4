package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.InvalidMarkException;

/** Writes the values that are read in place: segments, blobs, and buffers with all their content and marks. */
final class InPlaceSerializer extends Serializer<Object> {
    @Override
    public void write(Kryo kryo, Output output, Object value) {
        if (value instanceof ByteBuffer buffer && writeMarks((GraphKryo) kryo, output, buffer)) {
            return;
        }
        MemorySegment memory = switch (value) {
            case ByteBuffer buffer -> MemorySegment.ofBuffer(buffer.duplicate().clear());
            case SegmentBlob blob -> blob.content();
            default -> (MemorySegment) value;
        };
        if (!memory.scope().isAlive()) {
            throw new NotEncodableException("a MemorySegment", "its arena is closed");
        }
        if (!memory.isAccessibleBy(Thread.currentThread())) {
            throw new NotEncodableException("a MemorySegment", "its arena is confined to another thread");
        }
        SegmentOutput sink = (SegmentOutput) output;
        sink.writeVarLong(memory.byteSize(), true);
        sink.align();
        sink.writeMemory(memory);
    }

    /** Returns whether the content is written too, as the buffer wraps an array that is elsewhere in the value. */
    private static boolean writeMarks(GraphKryo graph, Output output, ByteBuffer buffer) {
        output.writeBoolean(buffer.order().equals(ByteOrder.BIG_ENDIAN));
        output.writeVarInt(buffer.position(), true);
        output.writeVarInt(buffer.limit(), true);
        output.writeVarInt(markOf(buffer) + 1, true);
        Object array = graph.writing().linkOf(buffer);
        output.writeBoolean(array != null);
        if (array != null) {
            graph.writeClassAndObject(output, array);
            output.writeVarInt(buffer.arrayOffset(), true);
            output.writeVarInt(buffer.capacity(), true);
        } else if (buffer.hasArray()) {
            graph.writing().views.add(buffer);
        }
        return array != null;
    }

    private static int markOf(ByteBuffer buffer) {
        try {
            return buffer.duplicate().reset().position();
        } catch (InvalidMarkException none) {
            return -1;
        }
    }

    private static ByteBuffer readBuffer(GraphKryo graph, Input input) {
        ByteOrder order = input.readBoolean() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        if (graph.reading().firstFormat) {
            return memory(input).asByteBuffer().order(order);
        }
        int position = input.readVarInt(true);
        int limit = input.readVarInt(true);
        int mark = input.readVarInt(true) - 1;
        ByteBuffer buffer = input.readBoolean()
                ? ByteBuffer.wrap((byte[]) requireNonNull(graph.readClassAndObject(input)))
                        .slice(input.readVarInt(true), input.readVarInt(true))
                : memory(input).asByteBuffer();
        if (mark >= 0) {
            buffer.position(mark).mark();
        }
        return buffer.limit(limit).position(position).order(order);
    }

    @Override
    public Object read(Kryo kryo, Input input, Class<?> type) {
        if (ByteBuffer.class.isAssignableFrom(type)) {
            return readBuffer((GraphKryo) kryo, input);
        }
        return type == SegmentBlob.class ? new SegmentBlob(memory(input)) : memory(input);
    }

    private static MemorySegment memory(Input input) {
        return ((SegmentInput) input).keepMemory(input.readVarLong(true));
    }
}
