package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.List;

/** Writes an array of numbers as its memory, in the machine's byte order: little-endian wherever Troupe runs. */
final class PrimitiveArraySerializer extends Serializer<Object> {
    static final List<Class<?>> TYPES = List.of(
            byte[].class, short[].class, char[].class, int[].class, long[].class, float[].class, double[].class);

    @Override
    public void write(Kryo kryo, Output output, Object array) {
        output.writeVarInt(Array.getLength(array), true);
        ((SegmentOutput) output).writeMemory(memoryOf(array));
    }

    @Override
    public Object read(Kryo kryo, Input input, Class<?> type) {
        Object array = Array.newInstance(type.getComponentType(), input.readVarInt(true));
        MemorySegment memory = memoryOf(array);
        memory.copyFrom(((SegmentInput) input).readMemory(memory.byteSize()));
        return array;
    }

    private static MemorySegment memoryOf(Object array) {
        return switch (array) {
            case byte[] bytes -> MemorySegment.ofArray(bytes);
            case double[] doubles -> MemorySegment.ofArray(doubles);
            case int[] ints -> MemorySegment.ofArray(ints);
            case long[] longs -> MemorySegment.ofArray(longs);
            case float[] floats -> MemorySegment.ofArray(floats);
            case short[] shorts -> MemorySegment.ofArray(shorts);
            default -> MemorySegment.ofArray((char[]) array);
        };
    }
}
