package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Output;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.NotActiveException;
import java.io.ObjectOutput;
import java.io.ObjectOutputStream;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

@SuppressWarnings("UngroupedOverloads") // Grouped by the item that they write.
final class SerialOutput extends ObjectOutputStream {
    private static final int BLOCK_BYTES = 4096;

    private final GraphKryo graph;
    private final Output output;
    private final Object object;
    private final @Nullable SerialLevel level;
    private final ByteArrayOutputStream block = new ByteArrayOutputStream();
    private final DataOutputStream data = new DataOutputStream(block);
    private @Nullable Values values;

    SerialOutput(GraphKryo graph, Output output, Object object, @Nullable SerialLevel level) throws IOException {
        this.graph = graph;
        this.output = output;
        this.object = object;
        this.level = level;
    }

    void end() {
        begin(SerialLevel.END);
    }

    private void begin(byte item) {
        flush();
        output.writeByte(item);
    }

    private DataOutputStream data() {
        if (block.size() >= BLOCK_BYTES) {
            flush();
        }
        return data;
    }

    private SerialLevel level() throws NotActiveException {
        if (level == null) {
            throw new NotActiveException("not in a call of writeObject");
        }
        return level;
    }

    @Override
    public void flush() {
        if (block.size() > 0) {
            output.writeByte(SerialLevel.DATA);
            output.writeVarInt(block.size(), true);
            output.writeBytes(block.toByteArray());
            block.reset();
        }
    }

    @Override
    public void close() {}

    @Override
    protected void writeObjectOverride(@Nullable Object value) {
        begin(SerialLevel.OBJECT);
        graph.writeClassAndObject(output, value);
    }

    @Override
    public void writeUnshared(@Nullable Object value) {
        // The class may fill the same array again for its next call.
        if (value != null && value.getClass().isArray()) {
            int length = Array.getLength(value);
            Object copy = Array.newInstance(value.getClass().getComponentType(), length);
            System.arraycopy(value, 0, copy, 0, length);
            writeObjectOverride(copy);
        } else {
            writeObjectOverride(value);
        }
    }

    @Override
    public void defaultWriteObject() throws IOException {
        try {
            level().writeDefault(object, this);
        } catch (IOException | RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IOException(e);
        }
    }

    @Override
    public PutField putFields() throws IOException {
        if (values == null) {
            values = new Values(level());
        }
        return values;
    }

    @Override
    public void writeFields() throws IOException {
        begin(SerialLevel.FIELDS);
        @Nullable Object[] all = ((Values) putFields()).all;
        for (int i = 0; i < all.length; i++) {
            try {
                graph.writeClassAndObject(output, all[i]);
            } catch (RuntimeException e) {
                throw NotEncodableException.of(all[i], e)
                        .via(FieldLevel.step(level().type, level().fields.get(i).getName()));
            }
        }
    }

    @Override
    public void write(int value) throws IOException {
        data().write(value);
    }

    @Override
    public void write(byte[] bytes) throws IOException {
        data().write(bytes);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        data().write(bytes, offset, length);
    }

    @Override
    public void writeBoolean(boolean value) throws IOException {
        data().writeBoolean(value);
    }

    @Override
    public void writeByte(int value) throws IOException {
        data().writeByte(value);
    }

    @Override
    public void writeShort(int value) throws IOException {
        data().writeShort(value);
    }

    @Override
    public void writeChar(int value) throws IOException {
        data().writeChar(value);
    }

    @Override
    public void writeInt(int value) throws IOException {
        data().writeInt(value);
    }

    @Override
    public void writeLong(long value) throws IOException {
        data().writeLong(value);
    }

    @Override
    public void writeFloat(float value) throws IOException {
        data().writeInt(Float.floatToRawIntBits(value));
    }

    @Override
    public void writeDouble(double value) throws IOException {
        data().writeLong(Double.doubleToRawLongBits(value));
    }

    @Override
    public void writeBytes(String text) throws IOException {
        data().writeBytes(text);
    }

    @Override
    public void writeChars(String text) throws IOException {
        data().writeChars(text);
    }

    @Override
    public void writeUTF(String text) throws IOException {
        data().writeUTF(text);
    }

    private static final class Values extends PutField {
        private final SerialLevel level;
        private final @Nullable Object[] all;

        Values(SerialLevel level) {
            this.level = level;
            all = new Object[level.fields.size()];
        }

        @Override
        public void put(String name, @Nullable Object value) {
            int index = level.indexOf(name);
            if (index < 0) {
                throw new IllegalArgumentException(level.type.getName() + " has no serializable field " + name);
            }
            all[index] = value;
        }

        @Override
        public void put(String name, boolean value) {
            put(name, (Object) value);
        }

        @Override
        public void put(String name, byte value) {
            put(name, (Object) value);
        }

        @Override
        public void put(String name, char value) {
            put(name, (Object) value);
        }

        @Override
        public void put(String name, short value) {
            put(name, (Object) value);
        }

        @Override
        public void put(String name, int value) {
            put(name, (Object) value);
        }

        @Override
        public void put(String name, long value) {
            put(name, (Object) value);
        }

        @Override
        public void put(String name, float value) {
            put(name, (Object) value);
        }

        @Override
        public void put(String name, double value) {
            put(name, (Object) value);
        }

        @Override
        @SuppressWarnings({"removal", "deprecation"}) // It is abstract, so it must be here.
        public void write(ObjectOutput stream) throws IOException {
            ((ObjectOutputStream) stream).writeFields();
        }
    }
}
