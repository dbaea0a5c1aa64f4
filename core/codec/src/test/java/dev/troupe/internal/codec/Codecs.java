package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import dev.troupe.internal.blob.View;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A codec whose handles are numbers, and both ways of reading an encoding. */
final class Codecs {
    record Token(int number) implements Handle {}

    static final HandleFormat TOKENS = new HandleFormat() {
        @Override
        public void write(Handle handle, Output output) {
            if (((Token) handle).number() < 0) {
                throw new SerializationException("this token has expired");
            }
            output.writeInt(((Token) handle).number());
        }

        @Override
        public Handle read(Input input) {
            return new Token(input.readInt());
        }
    };

    static final ValueCodec CODEC = new ValueCodec(Codecs.class.getClassLoader(), TOKENS);

    /** Knows none of the tests' classes. */
    static final ValueCodec STRANGER = new ValueCodec(ClassLoader.getPlatformClassLoader(), TOKENS);

    /** A sentinel in a class that no value has. */
    static final Object NOTHING = new Object();

    private Codecs() {}

    @SuppressWarnings("unchecked")
    static <T> T copy(T value) {
        return (T) CODEC.decode(CODEC.encode(value).toBytes());
    }

    @SuppressWarnings("unchecked")
    static <T> T copyThroughView(T value) {
        return (T) CODEC.decode(new Stored(CODEC.encode(value)));
    }

    static final class Stored implements View {
        final MemorySegment memory;
        int retains;

        Stored(MemorySegment memory) {
            this.memory = memory;
        }

        Stored(Encoded encoded) {
            memory = Arena.ofAuto().allocate(encoded.size(), 64);
            long offset = 0;
            for (MemorySegment part : encoded.parts()) {
                memory.asSlice(offset).copyFrom(part);
                offset += part.byteSize();
            }
        }

        @Override
        public MemorySegment bytes() {
            return memory;
        }

        @Override
        public MemorySegment retain() {
            retains++;
            return memory.asReadOnly();
        }

        @Override
        public void close() {}
    }
}
