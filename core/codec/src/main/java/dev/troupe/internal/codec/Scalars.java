package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import org.jspecify.annotations.Nullable;

/** The values that are written without Kryo's graph: null, boxes and short strings. Their tags are below 16. */
final class Scalars {
    private static final int MAX_CHARS = 16 * 1024;
    private static final byte NULL = 0;
    private static final byte INT = 1;
    private static final byte LONG = 2;
    private static final byte DOUBLE = 3;
    static final byte STRING = 4;
    private static final byte BOOLEAN = 5;
    private static final byte FLOAT = 6;

    private Scalars() {}

    static boolean includes(@Nullable Object value) {
        return value == null
                || value instanceof Integer
                || value instanceof Long
                || value instanceof Double
                || value instanceof Boolean
                || value instanceof Float
                || (value instanceof String text && text.length() <= MAX_CHARS);
    }

    static void write(Output output, @Nullable Object value) {
        switch (value) {
            case null -> output.writeByte(NULL);
            case Integer number -> tag(output, INT).writeVarInt(number, false);
            case Long number -> tag(output, LONG).writeVarLong(number, false);
            case Double number -> tag(output, DOUBLE).writeLong(Double.doubleToRawLongBits(number));
            case String text -> tag(output, STRING).writeString(text);
            case Boolean truth -> tag(output, BOOLEAN).writeBoolean(truth);
            default -> tag(output, FLOAT).writeInt(Float.floatToRawIntBits((Float) value));
        }
    }

    static @Nullable Object read(byte tag, Input input) {
        return switch (tag) {
            case NULL -> null;
            case INT -> input.readVarInt(false);
            case LONG -> input.readVarLong(false);
            case DOUBLE -> input.readDouble();
            case STRING -> input.readString();
            case BOOLEAN -> input.readBoolean();
            case FLOAT -> input.readFloat();
            default -> throw new SerializationException("these bytes are not an encoded value: unknown tag " + tag);
        };
    }

    private static Output tag(Output output, byte tag) {
        output.writeByte(tag);
        return output;
    }
}
