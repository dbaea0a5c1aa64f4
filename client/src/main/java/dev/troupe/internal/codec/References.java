package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.ReferenceResolver;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.util.IdentityObjectIntMap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the objects of one graph, so that sharing and cycles survive.
 *
 * <p>A record, or an object that travels as a substitute, exists only once its contents have been read, so they cannot
 * refer back to it. If they do, it is written again there, where the rest of the cycle is already numbered. The reader
 * makes that inner copy first, and uses it for the outer one too.
 */
@SuppressWarnings("rawtypes") // Kryo's signatures.
final class References implements ReferenceResolver {
    private static final int NONE = -1;
    private static final int SMALL = 16;

    private IdentityObjectIntMap<Object> written = new IdentityObjectIntMap<>(SMALL);
    private List<@Nullable Object> read = new ArrayList<>();
    private int nextId;
    private @Nullable Kryo owner;
    int maxDepth;

    @Override
    public void setKryo(Kryo kryo) {
        owner = kryo;
    }

    @Override
    public boolean useReferences(Class type) {
        return !(type.isHidden()
                || type == LambdaSerializer.class
                || type.isPrimitive()
                || com.esotericsoftware.kryo.kryo5.util.Util.isWrapperClass(type)
                || Enum.class.isAssignableFrom(type));
    }

    @Override
    public int getWrittenId(Object object) {
        checkDepth();
        return written.get(object, NONE);
    }

    void checkDepth() {
        if (requireNonNull(owner).getDepth() > maxDepth) {
            throw Refusal.deeperThan(maxDepth);
        }
    }

    @Override
    public int addWrittenObject(Object object) {
        written.put(object, nextId);
        return nextId++;
    }

    /** Hides an object while its contents are written, and returns its number. */
    int beginLate(Object object) {
        return written.remove(object, NONE);
    }

    /** Writes the number of the inner copy, if there was one. */
    void endLate(Object object, int id, Output output) {
        int inner = written.get(object, NONE);
        output.writeVarInt(inner + 1, true);
        if (inner == NONE) {
            written.put(object, id);
        }
    }

    /** Reads what {@link #endLate} wrote. */
    @Nullable
    Object innerCopy(Input input) {
        int inner = input.readVarInt(true) - 1;
        return inner == NONE ? null : read.get(inner);
    }

    @Override
    public int nextReadId(Class type) {
        read.add(null);
        return lastReadId();
    }

    /** At the start of a serializer's read, this is the number of its object. */
    int lastReadId() {
        return read.size() - 1;
    }

    @Override
    public void setReadObject(int id, @Nullable Object object) {
        read.set(id, object);
    }

    @Override
    public @Nullable Object getReadObject(Class type, int id) {
        return read.get(id);
    }

    // Tables that have grown are dropped, or every later small value would pay for clearing them.
    @Override
    public void reset() {
        if (nextId > SMALL) {
            written = new IdentityObjectIntMap<>(SMALL);
        } else if (nextId > 0) {
            written.clear();
        }
        nextId = 0;
        if (read.size() > SMALL) {
            read = new ArrayList<>();
        } else {
            read.clear();
        }
    }
}
