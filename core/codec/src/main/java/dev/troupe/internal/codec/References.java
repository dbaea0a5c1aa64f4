package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.ReferenceResolver;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.util.IdentityObjectIntMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;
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
    private static final int NO_CYCLE = Integer.MAX_VALUE;
    private static final int SMALL = 16;

    private IdentityObjectIntMap<Object> written = new IdentityObjectIntMap<>(SMALL);
    private List<@Nullable Object> read = new ArrayList<>();
    private int nextId;
    private @Nullable Kryo owner;
    private int maxDepth;
    private @Nullable FunctionSnapshot snapshot;

    /** The numbers of the objects that are begun and not finished, in rising order. */
    private int[] unfinished = new int[SMALL];

    private int depth;

    /** The outermost unfinished object that has been referred to. */
    private int cycleStart = NO_CYCLE;

    /** In a second pass, the objects of the first. */
    private @Nullable List<@Nullable Object> twins;

    /** In a second pass, the constants that take the place of their copies. */
    private @Nullable Map<Integer, Object> pinned;

    /** Format 1 did not. */
    boolean numbersLambdas;

    void beginWriting(WriteContext writing) {
        maxDepth = writing.maxDepth;
        snapshot = writing.snapshot;
        numbersLambdas = true;
    }

    @Override
    public void setKryo(Kryo kryo) {
        owner = kryo;
    }

    @Override
    public boolean useReferences(Class type) {
        return !((!numbersLambdas && type == LambdaSerializer.class)
                || type.isPrimitive()
                || com.esotericsoftware.kryo.kryo5.util.Util.isWrapperClass(type)
                || Enum.class.isAssignableFrom(type));
    }

    @Override
    public int getWrittenId(Object object) {
        checkDepth();
        int id = written.get(object, NONE);
        if (id == NONE && snapshot != null) {
            Object copy = snapshot.copyOf(object);
            id = copy == null ? NONE : written.get(copy, NONE);
        }
        if (id != NONE) {
            referTo(id);
        }
        return id;
    }

    /** Returns -1 for an object that has not been written. */
    int idOf(Object object) {
        return written.get(object, NONE);
    }

    int writtenCount() {
        return nextId;
    }

    void forEachWritten(ObjIntConsumer<Object> action) {
        for (var entry : written.entries()) {
            action.accept(entry.key, entry.value);
        }
    }

    /** At the start of a serializer's write, returns the number of its object, which is unfinished until left. */
    int enterWritten() {
        return enter(nextId - 1);
    }

    /** Like {@link #enterWritten}, for a read. */
    int enterRead() {
        return enter(read.size() - 1);
    }

    private int enter(int id) {
        if (depth == unfinished.length) {
            unfinished = Arrays.copyOf(unfinished, 2 * depth);
        }
        unfinished[depth++] = id;
        return id;
    }

    void leave(int id) {
        // There is more than one to leave if a user's method has caught a failure.
        while (depth > 0 && unfinished[depth - 1] >= id) {
            depth--;
        }
        if (cycleStart >= id) {
            cycleStart = NO_CYCLE;
        }
    }

    private void referTo(int id) {
        if (id < cycleStart && Arrays.binarySearch(unfinished, 0, depth, id) >= 0) {
            cycleStart = id;
        }
    }

    /** Returns whether what has been finished so far may lead to an object that is not. */
    boolean inCycle() {
        return cycleStart != NO_CYCLE;
    }

    int depth() {
        return depth;
    }

    int current() {
        return unfinished[depth - 1];
    }

    void beginSecondPass() {
        twins = read;
        read = new ArrayList<>(read.size());
    }

    /** Returns what the first pass made of an object, unless that is a constant, which must not be written to. */
    @Nullable
    Object twin(int id) {
        return twins == null || pinned(id) != null ? null : twins.get(id);
    }

    void pin(int id, Object constant) {
        if (pinned == null) {
            pinned = new HashMap<>();
        }
        pinned.put(id, constant);
    }

    @Nullable
    Object pinned(int id) {
        return pinned == null ? null : pinned.get(id);
    }

    @Nullable
    Object readObject(int id) {
        Object constant = pinned(id);
        return constant != null ? constant : read.get(id);
    }

    void checkDepth() {
        if (requireNonNull(owner).getDepth() > maxDepth) {
            throw NotEncodableException.deeperThan(maxDepth);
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
        return inner == NONE ? null : readObject(inner);
    }

    @Override
    public int nextReadId(Class type) {
        read.add(null);
        return read.size() - 1;
    }

    @Override
    public void setReadObject(int id, @Nullable Object object) {
        read.set(id, object);
    }

    @Override
    public @Nullable Object getReadObject(Class type, int id) {
        referTo(id);
        return readObject(id);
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
        depth = 0;
        cycleStart = NO_CYCLE;
        snapshot = null;
        twins = null;
        pinned = null;
        if (read.size() > SMALL) {
            read = new ArrayList<>();
        } else {
            read.clear();
        }
    }
}
