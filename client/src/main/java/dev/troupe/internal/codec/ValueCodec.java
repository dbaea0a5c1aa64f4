package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.Blob;
import dev.troupe.SerializationException;
import dev.troupe.TroupeException;
import dev.troupe.internal.wire.Thrown;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.SerializedLambda;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReferenceArray;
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
    private static final byte GRAPH = 18;
    private static final byte DEEP_GRAPH = 19;

    private final Classes classes;
    private final LambdaFactories lambdas;
    private final HandleFormat handles;

    /** Each holds an idle {@link Graph} or nothing. One that finds no free slot is dropped. */
    private final AtomicReferenceArray<@Nullable Graph> idle = new AtomicReferenceArray<>(16);

    public ValueCodec(ClassLoader userClasses, HandleFormat handles) {
        this.classes = new Classes(userClasses);
        this.lambdas = new LambdaFactories(classes);
        this.handles = handles;
    }

    /**
     * Encodes a value. Its large arrays and buffers are not copied, so they must not change until the parts have been.
     *
     * @throws SerializationException if anything in the value cannot travel
     */
    public Encoded encode(@Nullable Object value) {
        if (value == null || Scalars.includes(value)) {
            Output output = new Output(value instanceof String text ? text.length() + 8 : 10, -1);
            Scalars.write(output, value);
            return new Bytes(output.toBytes(), List.of());
        }
        if (value instanceof SegmentBlob blob) {
            return encodeContent(List.of(blob.content()));
        }
        try {
            Encoded flat = value.getClass().isHidden() ? encodeIfFlat(value) : null;
            return flat != null ? flat : encodeGraph(value);
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            throw Refusal.of(value, e).toException();
        }
    }

    /**
     * Encodes a file as a {@link Blob}. The file stays mapped until the parts have been collected.
     *
     * @throws UncheckedIOException if it is missing, unreadable or not a regular file
     */
    public Encoded encodeFile(Path file) {
        return encodeContent(List.of(SegmentBlob.map(file, Arena.ofAuto())));
    }

    /** Returns a file as a value, which can be read for as long as the arena is open. It throws as {@link #encodeFile} does. */
    public static Blob blobOf(Path file, Arena arena) {
        return new SegmentBlob(SegmentBlob.map(file, arena));
    }

    /** Encodes bytes as a {@link Blob}. */
    public static Encoded encodeContent(List<MemorySegment> content) {
        byte[] header = new byte[Sink.ALIGNMENT];
        header[0] = FILE;
        return new Parts(
                Stream.concat(Stream.of(MemorySegment.ofArray(header)), content.stream())
                        .toList(),
                List.of());
    }

    /** Throws as {@link #encode} does. */
    public Fingerprint fingerprintOf(@Nullable Object value) {
        return Fingerprint.of(value, classes, handles);
    }

    /** Returns false if an encoding is a scalar or a file, and so has no code in it and is the same in every JVM. */
    public static boolean holdsObjects(MemorySegment encoding) {
        byte tag = encoding.byteSize() == 0 ? FILE : encoding.get(ValueLayout.JAVA_BYTE, 0);
        return tag >= FLAT_LAMBDA && tag != FILE;
    }

    /** Returns what a lambda or a method reference stands for, or nothing for any other object. */
    public static Optional<SerializedLambda> formOf(Object function) {
        return function.getClass().isHidden()
                ? Optional.of(LambdaClass.of(function.getClass()).formOf(function))
                : Optional.empty();
    }

    /** Throws {@link SerializationException} if a class is missing here, or refuses its state. */
    public @Nullable Object decode(byte[] bytes) {
        return read(new Source(bytes));
    }

    /** Like {@link #decode(byte[])}. Buffers, segments and blobs are read in place. The caller closes the view. */
    public @Nullable Object decode(View view) {
        return read(new Source(view));
    }

    /** Like {@link #decode(byte[])}, for an encoding that is the content of a blob. */
    public @Nullable Object decodeContent(Blob blob) {
        MemorySegment content = ((SegmentBlob) blob).content();
        return decode(new View() {
            @Override
            public MemorySegment bytes() {
                return content;
            }

            @Override
            public MemorySegment retain() {
                return content.asReadOnly();
            }

            @Override
            public void close() {}
        });
    }

    /** Returns an exception in about 64 KiB at most, whatever it holds. Never throws. */
    public Thrown capture(Throwable t) {
        return ThrownWriter.capture(t, this);
    }

    /** Makes an exception again, with a stand-in for each of its links that cannot be made here. Never throws. */
    public Throwable revive(Thrown t) {
        return ThrownReader.revive(t, this);
    }

    Encoded encodeLink(Throwable link, UnaryOperator<@Nullable Object> filter) {
        Graph graph = borrow();
        Encoded encoded = graph.encode(GRAPH, link, DeepStack.ORDINARY_DEPTH, filter);
        giveBack(graph);
        return encoded;
    }

    @Nullable
    Object decodeLink(byte[] bytes, UnaryOperator<@Nullable Object> filter) {
        Source source = new Source(bytes);
        source.readByte();
        return readGraph(source, filter);
    }

    private static @Nullable Encoded encodeIfFlat(Object lambda) {
        LambdaClass type = LambdaClass.of(lambda.getClass());
        Encoded constant = type.constant;
        if (constant != null) {
            return constant;
        }
        SerializedLambda form = type.formOf(lambda);
        int count = form.getCapturedArgCount();
        for (int i = 0; i < count; i++) {
            if (!Scalars.includes(form.getCapturedArg(i))) {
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

    private Encoded encodeGraph(Object value) {
        try {
            return writeGraph(GRAPH, value, DeepStack.ORDINARY_DEPTH);
        } catch (Refusal refusal) {
            if (!refusal.tooDeep()) {
                throw refusal;
            }
            return DeepStack.call(() -> writeGraph(DEEP_GRAPH, value, DeepStack.MAX_DEPTH));
        }
    }

    // A graph that has failed is in an unknown state, and is not given back.
    private Encoded writeGraph(byte tag, Object value, int maxDepth) {
        Graph graph = borrow();
        Encoded encoded = graph.encode(tag, value, maxDepth, null);
        giveBack(graph);
        return encoded;
    }

    private @Nullable Object read(Source source) {
        try {
            byte tag = source.readByte();
            return switch (tag) {
                case FLAT_LAMBDA -> readFlatLambda(source);
                case FILE -> new SegmentBlob(source.rest());
                case GRAPH -> readGraph(source, null);
                case DEEP_GRAPH -> readDeepGraph(source);
                default -> Scalars.read(tag, source);
            };
        } catch (TroupeException e) {
            throw e;
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            throw Refusal.unreadable("a value", e);
        }
    }

    private Object readFlatLambda(Source source) {
        LambdaFactory factory = lambdas.read(source);
        @Nullable Object[] captures = new Object[factory.captureCount()];
        for (int i = 0; i < captures.length; i++) {
            captures[i] = Scalars.read(source.readByte(), source);
        }
        return factory.make(captures);
    }

    private @Nullable Object readDeepGraph(Source source) {
        return DeepStack.call(() -> Optional.ofNullable(readGraph(source, null)))
                .orElse(null);
    }

    private @Nullable Object readGraph(Source source, @Nullable UnaryOperator<@Nullable Object> filter) {
        Graph graph = borrow();
        Object value = graph.decode(source, filter);
        giveBack(graph);
        return value;
    }

    private Graph borrow() {
        for (int i = 0; i < idle.length(); i++) {
            Graph graph = idle.get(i);
            if (graph != null && idle.compareAndSet(i, graph, null)) {
                return graph;
            }
        }
        QuietKryo.prepare();
        return new Graph(classes, lambdas, handles);
    }

    private void giveBack(Graph graph) {
        for (int i = 0; i < idle.length(); i++) {
            if (idle.get(i) == null && idle.compareAndSet(i, null, graph)) {
                return;
            }
        }
    }
}
