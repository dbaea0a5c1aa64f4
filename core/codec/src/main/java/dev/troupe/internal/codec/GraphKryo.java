package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Registration;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.serializers.DefaultArraySerializers;
import com.esotericsoftware.kryo.kryo5.serializers.DefaultSerializers;
import com.esotericsoftware.kryo.kryo5.util.DefaultClassResolver;
import dev.troupe.TroupeException;
import dev.troupe.internal.spi.Unsendable;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A Kryo that writes or reads one graph of objects at a time. It chooses serializers itself, since Kryo's defaults
 * accept much that they cannot read back, or read back with state missing.
 */
@SuppressWarnings("rawtypes") // Kryo's signatures.
sealed class GraphKryo extends Kryo permits CanonicalGraph {
    final References references;
    final Constants constants;
    private final @Nullable CallerVersion peer;
    private final SegmentOutput sink = new SegmentOutput();
    private final Registration lambda;
    private final Registration handle;
    private final Registration buffer;
    private final Registration segment;
    private final IdentityHashMap<Class<?>, Registration> known = new IdentityHashMap<>();
    private @Nullable WriteContext writing;
    private @Nullable ReadContext reading;
    private @Nullable UnaryOperator<@Nullable Object> filter;

    // The order of registration is part of the format.
    GraphKryo(ClassFinder classes, LambdaFactories lambdas, HandleFormat format, Constants constants) {
        super(new Names(classes), new References());
        references = (References) getReferenceResolver();
        this.constants = constants;
        peer = classes.peer();
        setAutoReset(false);
        setRegistrationRequired(false);
        setOptimizedGenerics(false);
        lambda = register(LambdaSerializer.class, new LambdaSerializer(lambdas, classes));
        handle = register(Handle.class, new Handles(format));
        buffer = register(ByteBuffer.class, new InPlaceSerializer());
        segment = register(MemorySegment.class, new InPlaceSerializer());
        register(SegmentBlob.class, new InPlaceSerializer());
        register(Class.class, new ClassNames(classes));
        register(ArrayList.class, new CommonCollections.OfList());
        register(HashSet.class, new CommonCollections.OfSet());
        register(HashMap.class, new CommonCollections.OfMap());
        register(boolean[].class, new DefaultArraySerializers.BooleanArraySerializer());
        for (Class<?> type : PrimitiveArraySerializer.TYPES) {
            register(type, new PrimitiveArraySerializer());
        }
        register(Sentinels.PREFACED, new Sentinels.Preface());
    }

    /** The objects keep their numbers until {@link #clear}. */
    Encoded encode(byte tag, Object value, WriteContext draft) {
        writing = draft;
        filter = draft.filter;
        references.beginWriting(draft);
        sink.writeByte(tag);
        writeClassAndObject(sink, value);
        return sink.finish(draft.handles.isEmpty() ? List.of() : List.copyOf(draft.handles));
    }

    /** The source is past its tag. The objects keep their numbers until {@link #clear}. */
    @Nullable
    Object decode(SegmentInput source, ReadContext state) {
        reading = state;
        filter = state.filter;
        references.numbersLambdas = !state.firstFormat;
        Object value = readClassAndObject(source);
        if (state.beginSecondPass()) {
            getClassResolver().reset();
            references.beginSecondPass();
            value = readClassAndObject(source.again());
        }
        state.validate();
        return value;
    }

    void clear() {
        writing = null;
        reading = null;
        filter = null;
        reset();
    }

    WriteContext writing() {
        return requireNonNull(writing);
    }

    ReadContext reading() {
        return requireNonNull(reading);
    }

    /** Ends the writing of an object that may be a container, or may run code of the user's on its parts. */
    void leaveWritten(int id, Object object, boolean runsCode) {
        writing().checkBlame(object);
        if (references.inCycle() && (runsCode || (isClosed(object) && ContainerMembers.areInspectedBy(object)))) {
            writing().suspects.add(new WriteContext.Suspect(id, object));
        }
        references.leave(id);
    }

    void leaveRead(int id, @Nullable Object object, boolean runsCode) {
        if (references.inCycle()
                && !reading().isSecondPass()
                && (runsCode || (object != null && isClosed(object) && ContainerMembers.areInspectedBy(object)))) {
            reading().wantSecondPass();
        }
        references.leave(id);
    }

    private static boolean isClosed(Object object) {
        return ContainerMembers.isContainer(object) && !ClassLayout.isOpen(object.getClass());
    }

    /** Throws, unless the failure may be due to an unfinished object, which a second pass will find whole. */
    void overlook(Class<?> type, Exception failure) {
        if (reading().isSecondPass() || !references.inCycle() || failure instanceof TroupeException) {
            reading().failedId = reading().failedId < 0 ? references.current() : reading().failedId;
            throw NotEncodableException.unreadable(type.getName(), failure);
        }
        reading().wantSecondPass();
    }

    @Override
    public void reference(Object object) {
        super.reference(object instanceof CommonCollections.Filler filler ? filler.table() : object);
    }

    @Override
    public void writeClassAndObject(Output output, @Nullable Object value) {
        Unsendable.Refusal refusal = filter == null && !(value instanceof Handle) ? Unsendable.refusalOf(value) : null;
        if (refusal != null) {
            throw new NotEncodableException(refusal.what(), refusal.why());
        }
        super.writeClassAndObject(output, filter == null ? value : filter.apply(value));
    }

    @Override
    public @Nullable Object readClassAndObject(Input input) {
        Object value = super.readClassAndObject(input);
        return filter == null ? value : filter.apply(value);
    }

    @Override
    public Registration getRegistration(Class type) {
        Registration registration = known.get(type);
        if (registration == null) {
            constants.meet(type);
            registration = find(type);
            known.put(type, registration);
        }
        return registration;
    }

    private Registration find(Class<?> type) {
        if (Handle.class.isAssignableFrom(type)) {
            return handle;
        } else if (type.isHidden()) {
            return lambda;
        } else if (ByteBuffer.class.isAssignableFrom(type)) {
            return buffer;
        } else if (MemorySegment.class.isAssignableFrom(type)) {
            return segment;
        } else if (Proxy.isProxyClass(type)) {
            throw new NotEncodableException(
                    "a dynamic proxy for " + Arrays.toString(type.getInterfaces()), "its class exists only here");
        }
        return super.getRegistration(type);
    }

    @Override
    public Serializer getDefaultSerializer(Class type) {
        if (type.isArray()) {
            return new ObjectArraySerializer();
        } else if (Enum.class.isAssignableFrom(type)) {
            return new EnumSerializer(enumOf(type));
        } else if (type == BigInteger.class) {
            return new DefaultSerializers.BigIntegerSerializer();
        } else if (type == BigDecimal.class) {
            return new DefaultSerializers.BigDecimalSerializer();
        }
        return new ObjectSerializer(type, constants, peer);
    }

    private static Class<? extends Enum> enumOf(Class<?> type) {
        return (type.isEnum() ? type : requireNonNull(type.getSuperclass())).asSubclass(Enum.class);
    }

    private static final class Names extends DefaultClassResolver {
        private final ClassFinder classes;

        private final Set<Class<?>> writable = new HashSet<>();

        Names(ClassFinder classes) {
            this.classes = classes;
        }

        @Override
        protected Class getTypeByName(String name) {
            return classes.toInstantiate(name);
        }

        @Override
        protected void writeName(Output output, Class actual, Registration registration) {
            Class<?> type = classes.toName(actual);
            if (!writable.contains(type)) {
                classes.checkWritable(type);
                writable.add(type);
            }
            super.writeName(output, type, registration);
        }
    }

    private static final class ClassNames extends Serializer<Class<?>> {
        private final ClassFinder classes;

        ClassNames(ClassFinder classes) {
            this.classes = classes;
        }

        @Override
        public void write(Kryo kryo, Output output, Class<?> type) {
            if (type.isHidden() || Proxy.isProxyClass(type)) {
                throw new NotEncodableException(type.toString(), "it exists only in this process");
            }
            output.writeString(type.getName());
        }

        @Override
        public Class<?> read(Kryo kryo, Input input, Class<? extends Class<?>> type) {
            return classes.named(input.readString());
        }
    }

    private final class Handles extends Serializer<Handle> {
        private final HandleFormat format;

        Handles(HandleFormat format) {
            this.format = format;
        }

        @Override
        public void write(Kryo kryo, Output output, Handle given) {
            if (filter != null) {
                throw new NotEncodableException("a handle", "nothing would hold it while its exception travels");
            }
            Handle value = given.current();
            long start = output.total();
            format.write(value, output);
            writing().handles.add(value);
            writing().tokenBytes.add((int) (output.total() - start));
        }

        @Override
        public Handle read(Kryo kryo, Input input, Class<? extends Handle> type) {
            WriteContext draft = reading().draft;
            if (draft == null) {
                return format.read(input);
            }
            int index = reading().handlesRead++;
            input.skip((int) draft.tokenBytes.get(index));
            return draft.handles.get(index);
        }
    }
}
