package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.NotActiveException;
import java.io.ObjectInputStream;
import java.io.ObjectInputValidation;
import java.io.ObjectStreamClass;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

@SuppressWarnings("UngroupedOverloads") // Grouped by the item that they read.
final class SerialInput extends ObjectInputStream {
    private static final byte UNREAD = -1;

    private final GraphKryo graph;
    private final Input input;
    private final Object object;
    private final @Nullable SerialLevel level;
    private final DataInputStream data = new DataInputStream(this);
    private byte next = UNREAD;
    private int blockLeft;

    /** How many objects the class has read, apart from its fields. */
    int objectsRead;

    SerialInput(GraphKryo graph, Input input, Object object, @Nullable SerialLevel level) throws IOException {
        this.graph = graph;
        this.input = input;
        this.object = object;
        this.level = level;
    }

    /** Passes over what the class left unread. */
    void end() throws IOException {
        while (true) {
            if (hasData()) {
                input.skip(blockLeft);
                blockLeft = 0;
            } else if (take(SerialLevel.END)) {
                return;
            } else {
                readObjectOverride();
            }
        }
    }

    @Nullable
    Object twin() {
        return graph.references.twin(graph.references.current());
    }

    private boolean take(byte item) {
        if (blockLeft > 0) {
            return false;
        }
        if (next == UNREAD) {
            next = input.readByte();
        }
        boolean found = next == item;
        if (found) {
            next = UNREAD;
        }
        return found;
    }

    private boolean hasData() throws IOException {
        if (take(SerialLevel.FIELDS)) {
            values(true);
        }
        if (take(SerialLevel.DATA)) {
            blockLeft = input.readVarInt(true);
        }
        return blockLeft > 0;
    }

    private SerialLevel level() throws NotActiveException {
        if (level == null) {
            throw new NotActiveException("not in a call of readObject");
        }
        return level;
    }

    private Values values(boolean written) throws IOException {
        @Nullable Object[] all = new Object[level().fields.size()];
        for (int i = 0; written && i < all.length; i++) {
            all[i] = graph.readClassAndObject(input);
        }
        return new Values(level(), all, written);
    }

    @Override
    protected @Nullable Object readObjectOverride() throws IOException {
        if (hasData() || !take(SerialLevel.OBJECT)) {
            throw SerialAccess.noObject(blockLeft == 0);
        }
        objectsRead++;
        return graph.readClassAndObject(input);
    }

    @Override
    public @Nullable Object readUnshared() throws IOException {
        return readObjectOverride();
    }

    @Override
    public void defaultReadObject() throws IOException {
        try {
            level().readDefault(object, this);
        } catch (IOException | RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IOException(e);
        }
    }

    @Override
    public GetField readFields() throws IOException {
        return values(take(SerialLevel.FIELDS));
    }

    @Override
    public void registerValidation(ObjectInputValidation validation, int priority) {
        graph.reading().validateAtEnd(validation, priority);
    }

    @Override
    public void close() {}

    @Override
    public int available() throws IOException {
        return hasData() ? blockLeft : 0;
    }

    @Override
    public int read() throws IOException {
        if (!hasData()) {
            return -1;
        }
        blockLeft--;
        return input.readByteUnsigned();
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (length == 0) {
            return 0;
        }
        if (!hasData()) {
            return -1;
        }
        int count = Math.min(length, blockLeft);
        input.readBytes(target, offset, count);
        blockLeft -= count;
        return count;
    }

    @Override
    public boolean readBoolean() throws IOException {
        return data.readBoolean();
    }

    @Override
    public byte readByte() throws IOException {
        return data.readByte();
    }

    @Override
    public int readUnsignedByte() throws IOException {
        return data.readUnsignedByte();
    }

    @Override
    public char readChar() throws IOException {
        return data.readChar();
    }

    @Override
    public short readShort() throws IOException {
        return data.readShort();
    }

    @Override
    public int readUnsignedShort() throws IOException {
        return data.readUnsignedShort();
    }

    @Override
    public int readInt() throws IOException {
        return data.readInt();
    }

    @Override
    public long readLong() throws IOException {
        return data.readLong();
    }

    @Override
    public float readFloat() throws IOException {
        return data.readFloat();
    }

    @Override
    public double readDouble() throws IOException {
        return data.readDouble();
    }

    @Override
    public void readFully(byte[] target) throws IOException {
        data.readFully(target);
    }

    @Override
    public void readFully(byte[] target, int offset, int length) throws IOException {
        data.readFully(target, offset, length);
    }

    @Override
    public int skipBytes(int count) throws IOException {
        return data.skipBytes(count);
    }

    @Override
    public String readUTF() throws IOException {
        return data.readUTF();
    }

    private static final class Values extends GetField {
        private final SerialLevel level;
        private final @Nullable Object[] all;
        private final boolean written;

        Values(SerialLevel level, @Nullable Object[] all, boolean written) {
            this.level = level;
            this.all = all;
            this.written = written;
        }

        @Override
        public ObjectStreamClass getObjectStreamClass() {
            return ObjectStreamClass.lookup(level.type);
        }

        @Override
        public boolean defaulted(String name) {
            return !written || level.indexOf(name) < 0;
        }

        @Override
        public @Nullable Object get(String name, @Nullable Object otherwise) {
            int index = level.indexOf(name);
            return written && index >= 0 ? all[index] : otherwise;
        }

        private Object boxed(String name, Object otherwise) {
            return Objects.requireNonNullElse(get(name, otherwise), otherwise);
        }

        @Override
        public boolean get(String name, boolean otherwise) {
            return (Boolean) boxed(name, otherwise);
        }

        @Override
        public byte get(String name, byte otherwise) {
            return (Byte) boxed(name, otherwise);
        }

        @Override
        public char get(String name, char otherwise) {
            return (Character) boxed(name, otherwise);
        }

        @Override
        public short get(String name, short otherwise) {
            return (Short) boxed(name, otherwise);
        }

        @Override
        public int get(String name, int otherwise) {
            return (Integer) boxed(name, otherwise);
        }

        @Override
        public long get(String name, long otherwise) {
            return (Long) boxed(name, otherwise);
        }

        @Override
        public float get(String name, float otherwise) {
            return (Float) boxed(name, otherwise);
        }

        @Override
        public double get(String name, double otherwise) {
            return (Double) boxed(name, otherwise);
        }
    }
}
