package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.Blob;
import dev.troupe.SerializationException;
import dev.troupe.TroupeException;
import dev.troupe.internal.blob.View;
import dev.troupe.internal.wire.Thrown;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.SerializedLambda;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Encodes and decodes users' values. It is thread-safe and re-entrant.
 *
 * <p>An encoding's first byte says what follows: a {@link Scalars scalar}, a lambda that captures only scalars, or a
 * graph of objects. Only a graph needs Kryo, which is not even loaded until the first one.
 */
public final class ValueCodec {
    private static final byte FLAT_LAMBDA = 16;
    private static final byte FILE = 17;

    // Graphs of format 1 are still read, from journals and checkpoints.
    private static final byte FIRST_GRAPH = 18;
    private static final byte FIRST_DEEP_GRAPH = 19;
    private static final byte GRAPH = 20;
    private static final byte DEEP_GRAPH = 21;

    /** A registered class is written as one byte. */
    private static final int TAG_AND_CLASS_BYTES = 2;

    private final ClassLoader userClasses;
    private final ClassFinder classes;
    private final LambdaFactories lambdas;
    private final HandleFormat handles;
    private final GraphCodec graphs;
    private volatile @Nullable List<MemorySegment> rawStarts;

    public ValueCodec(ClassLoader userClasses, HandleFormat handles) {
        this.classes = new ClassFinder(userClasses);
        this.lambdas = new LambdaFactories(classes);
        this.userClasses = userClasses;
        this.handles = handles;
        this.graphs = new GraphCodec(classes, lambdas, handles);
    }

    /** Returns a codec with the same handles and other classes. */
    public ValueCodec withClasses(ClassLoader others) {
        return new ValueCodec(others, handles);
    }

    /** Returns the code of the job that this codec's values come from, unless that is the code here. */
    public Optional<CallerVersion> peer() {
        return Optional.ofNullable(classes.peer());
    }

    /**
     * Encodes a value, or the copy in a snapshot. Its large arrays and buffers are not copied, so they must not change until the parts have been.
     *
     * @throws SerializationException if anything in the value cannot travel
     */
    public Encoded encode(@Nullable Object value) {
        return encode(value, null);
    }

    /** Also adds to a list one object of each class that is in the value and is not the JDK's. */
    public Encoded encode(@Nullable Object value, @Nullable List<Object> examples) {
        if (value == null || isFlat(value)) {
            Output output = new Output(value instanceof String text ? text.length() + 8 : 10, -1);
            Scalars.write(output, value);
            return new Bytes(output.toBytes(), List.of());
        }
        if (value instanceof SegmentBlob blob) {
            return encodeContent(List.of(blob.content()));
        } else if (value instanceof FunctionSnapshot kept) {
            return kept.value() == null ? encode(null) : kept.send(copy -> encode(copy, examples));
        }
        try {
            // Only a graph's lambdas are checked against a peer's version.
            Encoded flat = value.getClass().isHidden() && classes.peer() == null ? encodeIfFlat(value) : null;
            if (flat != null && examples != null) {
                examples.add(value);
            }
            return flat != null
                    ? flat
                    : atAnyDepth(
                            FunctionSnapshot.current(), (tag, writing) -> graphs.write(tag, value, writing, examples));
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            throw NotEncodableException.of(value, e).toException();
        }
    }

    /**
     * Copies a function with all that it captures, for a caller that sends it later.
     *
     * @throws SerializationException if anything in it cannot travel
     */
    public FunctionSnapshot snapshot(Object function) {
        try {
            if (function.getClass().isHidden() && encodeIfFlat(function) != null) {
                return new FunctionSnapshot(function, Map.of(), Map.of());
            }
            // The copy must be of the function's own classes, whichever loader they have.
            ClassLoader loader = function.getClass().getClassLoader();
            GraphCodec readers = loader == null || isOwn(loader) ? graphs : new ValueCodec(loader, handles).graphs;
            return atAnyDepth(
                    FunctionSnapshot.current(), (tag, writing) -> graphs.snapshot(tag, function, writing, readers));
        } catch (TroupeException e) {
            throw e;
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            throw NotEncodableException.of(function, e).toException();
        }
    }

    private boolean isOwn(ClassLoader loader) {
        return loader.equals(ValueCodec.class.getClassLoader())
                || Stream.iterate(userClasses, Objects::nonNull, ClassLoader::getParent)
                        .anyMatch(loader::equals);
    }

    /**
     * Encodes a file as a {@link Blob}. The file stays mapped until the parts have been collected.
     *
     * @throws UncheckedIOException if it is missing, unreadable or not a regular file
     */
    public Encoded encodeFile(Path file) {
        return encodeContent(List.of(SegmentBlob.map(file, Arena.ofAuto())));
    }

    /** Keeps any value as it is now, to be sent later. It throws as {@link #encode} does. */
    public FunctionSnapshot keep(@Nullable Object value) {
        return Unchanging.is(value) ? FunctionSnapshot.ofFixed(value) : snapshot(requireNonNull(value));
    }

    /** Returns a file as a value, which can be read for as long as the arena is open. It throws as {@link #encodeFile} does. */
    public static Blob blobOf(Path file, Arena arena) {
        return new SegmentBlob(SegmentBlob.map(file, arena));
    }

    public static Blob blobOf(MemorySegment content) {
        return new SegmentBlob(content);
    }

    /** Encodes bytes as a {@link Blob}. */
    public static Encoded encodeContent(List<MemorySegment> content) {
        byte[] header = new byte[SegmentOutput.ALIGNMENT];
        header[0] = FILE;
        return new SegmentedEncoding(
                Stream.concat(Stream.of(MemorySegment.ofArray(header)), content.stream())
                        .toList(),
                List.of());
    }

    /** Throws as {@link #encode} does. */
    public Fingerprint fingerprintOf(@Nullable Object value) {
        return fingerprintOf(value, handles);
    }

    public Fingerprint fingerprintOf(@Nullable Object value, HandleFormat format) {
        return Fingerprint.of(value, classes, format);
    }

    /** Returns a view of the classes of the values and lambdas that have been written or read. */
    public Set<Class<?>> classesMet() {
        return graphs.constants.classesMet;
    }

    /** Returns whether an encoding is one array of primitives, one buffer or one segment. */
    public boolean isRawData(MemorySegment encoding) {
        List<MemorySegment> starts = rawStarts;
        if (starts == null) {
            starts = Stream.of(
                            new byte[0],
                            new short[0],
                            new char[0],
                            new int[0],
                            new long[0],
                            new float[0],
                            new double[0],
                            new boolean[0],
                            ByteBuffer.allocate(0),
                            MemorySegment.ofArray(new byte[0]))
                    .map(empty -> MemorySegment.ofArray(encode(empty).toBytes()).asSlice(0, TAG_AND_CLASS_BYTES))
                    .toList();
            rawStarts = starts;
        }
        return encoding.byteSize() >= TAG_AND_CLASS_BYTES
                && starts.stream().anyMatch(start -> start.mismatch(encoding.asSlice(0, TAG_AND_CLASS_BYTES)) < 0);
    }

    /** Returns false if an encoding is a scalar or a file, and so has no code in it and is the same in every JVM. */
    public static boolean holdsObjects(MemorySegment encoding) {
        byte tag = encoding.byteSize() == 0 ? FILE : encoding.get(ValueLayout.JAVA_BYTE, 0);
        return tag >= FLAT_LAMBDA && tag != FILE;
    }

    /** Returns whether an encoding is a scalar that is a string. */
    public static boolean isText(MemorySegment encoding) {
        return encoding.byteSize() > 0 && encoding.get(ValueLayout.JAVA_BYTE, 0) == Scalars.STRING;
    }

    /** Returns what a lambda or a method reference stands for, or nothing for any other object. */
    public static Optional<SerializedLambda> formOf(Object function) {
        return function.getClass().isHidden()
                ? Optional.of(LambdaClass.of(function.getClass()).formOf(function))
                : Optional.empty();
    }

    /** Throws {@link SerializationException} if a class is missing here, or refuses its state. */
    public @Nullable Object decode(byte[] bytes) {
        return read(new SegmentInput(bytes));
    }

    /** Like {@link #decode(byte[])}. Buffers, segments and blobs are read in place. The caller closes the view. */
    public @Nullable Object decode(View view) {
        return read(new SegmentInput(view));
    }

    /** Like {@link #decode(byte[])}, for an encoding that is the content of a blob. */
    public @Nullable Object decodeContent(Blob blob) {
        return read(SegmentInput.of(((SegmentBlob) blob).content()));
    }

    /** Returns an exception in about 64 KiB at most, whatever it holds. Never throws. */
    public Thrown capture(Throwable t) {
        return ThrownWriter.capture(t, this);
    }

    /** Makes an exception again, with a stand-in for each of its links that cannot be made here. Never throws. */
    public Throwable revive(Thrown t) {
        return ThrownReader.revive(t, this);
    }

    Encoded encodeLink(Throwable link, UnaryOperator<@Nullable Object> filter, boolean lean) {
        WriteContext writing = new WriteContext(DeepStack.ORDINARY_DEPTH, filter, null);
        writing.lean = lean;
        return graphs.write(GRAPH, link, writing, null);
    }

    @Nullable
    Object decodeLink(byte[] bytes, UnaryOperator<@Nullable Object> filter) {
        SegmentInput source = new SegmentInput(bytes);
        return graphs.read(source, new ReadContext(source.readByte() == FIRST_GRAPH, filter));
    }

    private boolean isFlat(@Nullable Object value) {
        return Scalars.includes(value) && !graphs.constants.sentinels.includes(value);
    }

    private @Nullable Encoded encodeIfFlat(Object lambda) {
        graphs.constants.meet(lambda.getClass());
        LambdaClass type = LambdaClass.of(lambda.getClass());
        Encoded constant = type.constant;
        if (constant != null) {
            return constant;
        }
        SerializedLambda form = type.formOf(lambda);
        int count = form.getCapturedArgCount();
        for (int i = 0; i < count; i++) {
            if (!isFlat(form.getCapturedArg(i))) {
                return null;
            }
        }
        byte[] descriptor = type.descriptor(form);
        Output output = new Output(descriptor.length + 1 + 16 * count, -1);
        output.writeByte(FLAT_LAMBDA);
        output.writeBytes(descriptor);
        for (int i = 0; i < count; i++) {
            Scalars.write(output, form.getCapturedArg(i));
        }
        Encoded encoded = new Bytes(output.toBytes(), List.of());
        if (count == 0) {
            type.constant = encoded;
        }
        return encoded;
    }

    static <T> T atAnyDepth(@Nullable FunctionSnapshot snapshot, BiFunction<Byte, WriteContext, T> write) {
        try {
            return write.apply(GRAPH, new WriteContext(DeepStack.ORDINARY_DEPTH, null, snapshot));
        } catch (NotEncodableException refusal) {
            if (!refusal.tooDeep()) {
                throw refusal;
            }
            return DeepStack.call(() -> write.apply(DEEP_GRAPH, new WriteContext(DeepStack.MAX_DEPTH, null, snapshot)));
        }
    }

    private @Nullable Object read(SegmentInput source) {
        try {
            byte tag = source.readByte();
            return switch (tag) {
                case FLAT_LAMBDA -> readFlatLambda(source);
                case FILE -> new SegmentBlob(source.rest());
                case GRAPH, FIRST_GRAPH -> graphs.read(source, new ReadContext(tag == FIRST_GRAPH, null));
                case DEEP_GRAPH, FIRST_DEEP_GRAPH ->
                    readDeepGraph(source, new ReadContext(tag == FIRST_DEEP_GRAPH, null));
                default -> Scalars.read(tag, source);
            };
        } catch (TroupeException e) {
            throw e;
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            throw NotEncodableException.unreadable("a value", e);
        }
    }

    private Object readFlatLambda(SegmentInput source) {
        LambdaFactory factory = lambdas.read(source);
        @Nullable Object[] captures = new Object[factory.captureCount()];
        for (int i = 0; i < captures.length; i++) {
            captures[i] = Scalars.read(source.readByte(), source);
        }
        Object lambda = factory.make(captures);
        graphs.constants.meet(lambda.getClass());
        return lambda;
    }

    private @Nullable Object readDeepGraph(SegmentInput source, ReadContext reading) {
        return DeepStack.call(() -> Optional.ofNullable(graphs.read(source, reading)))
                .orElse(null);
    }
}
