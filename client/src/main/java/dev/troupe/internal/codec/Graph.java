package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Registration;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.serializers.CollectionSerializer;
import com.esotericsoftware.kryo.kryo5.serializers.DefaultArraySerializers;
import com.esotericsoftware.kryo.kryo5.serializers.DefaultSerializers;
import com.esotericsoftware.kryo.kryo5.serializers.MapSerializer;
import com.esotericsoftware.kryo.kryo5.util.DefaultClassResolver;
import java.io.IOException;
import java.io.ObjectInputValidation;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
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
sealed class Graph extends Kryo permits CanonicalGraph {
    final References references;
    private final Sink sink = new Sink();
    private final Registration lambda;
    private final Registration handle;
    private final Registration buffer;
    private final Registration segment;
    private final IdentityHashMap<Class<?>, Registration> known = new IdentityHashMap<>();
    private final List<Handle> handles = new ArrayList<>();
    private final List<Validation> validations = new ArrayList<>();
    private @Nullable UnaryOperator<@Nullable Object> filter;

    private record Validation(ObjectInputValidation check, int priority) {}

    Graph(Classes classes, LambdaFactories lambdas, HandleFormat format) {
        this(classes, lambdas, format, new References());
    }

    // The order of registration is part of the format.
    private Graph(Classes classes, LambdaFactories lambdas, HandleFormat format, References references) {
        super(new Names(classes), references);
        this.references = references;
        setRegistrationRequired(false);
        setOptimizedGenerics(false);
        lambda = register(LambdaSerializer.class, new LambdaSerializer(lambdas));
        handle = register(Handle.class, new Handles(format));
        buffer = register(ByteBuffer.class, new InPlaceSerializer());
        segment = register(MemorySegment.class, new InPlaceSerializer());
        register(SegmentBlob.class, new InPlaceSerializer());
        register(Class.class, new ClassNames(classes));
        register(ArrayList.class, new CollectionSerializer<>());
        register(HashSet.class, new CollectionSerializer<>());
        register(HashMap.class, new MapSerializer<>());
        register(boolean[].class, new DefaultArraySerializers.BooleanArraySerializer());
        for (Class<?> type : PrimitiveArraySerializer.TYPES) {
            register(type, new PrimitiveArraySerializer());
        }
    }

    /** The filter, if any, sees each object that is held in a field, and gives what to write in its place. */
    Encoded encode(byte tag, Object value, int maxDepth, @Nullable UnaryOperator<@Nullable Object> filter) {
        this.filter = filter;
        references.maxDepth = maxDepth;
        sink.writeByte(tag);
        writeClassAndObject(sink, value);
        this.filter = null;
        List<Handle> found = handles.isEmpty() ? List.of() : List.copyOf(handles);
        handles.clear();
        return sink.finish(found);
    }

    @Nullable
    Object decode(Source source, @Nullable UnaryOperator<@Nullable Object> filter) {
        this.filter = filter;
        Object value = readClassAndObject(source);
        this.filter = null;
        if (!validations.isEmpty()) {
            validate();
        }
        return value;
    }

    void validateAtEnd(ObjectInputValidation check, int priority) {
        validations.add(new Validation(check, priority));
    }

    private void validate() {
        validations.sort(Comparator.comparingInt(Validation::priority));
        try {
            while (!validations.isEmpty()) {
                validations.removeLast().check().validateObject();
            }
        } catch (IOException e) {
            throw Refusal.unreadable("a value", e);
        }
    }

    @Override
    public void writeClassAndObject(Output output, @Nullable Object value) {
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
            throw new Refusal(
                    "a dynamic proxy for " + Arrays.toString(type.getInterfaces()), "its class exists only here");
        }
        return super.getRegistration(type);
    }

    @Override
    public Serializer getDefaultSerializer(Class type) {
        if (type.isArray()) {
            return new ObjectArraySerializer();
        } else if (Enum.class.isAssignableFrom(type)) {
            return new DefaultSerializers.EnumSerializer(enumOf(type));
        } else if (type == BigInteger.class) {
            return new DefaultSerializers.BigIntegerSerializer();
        } else if (type == BigDecimal.class) {
            return new DefaultSerializers.BigDecimalSerializer();
        }
        return new ObjectSerializer(Layout.of(type));
    }

    private static Class<? extends Enum> enumOf(Class<?> type) {
        return (type.isEnum() ? type : requireNonNull(type.getSuperclass())).asSubclass(Enum.class);
    }

    private static final class Names extends DefaultClassResolver {
        private final Classes classes;

        private final Set<Class<?>> writable = new HashSet<>();

        Names(Classes classes) {
            this.classes = classes;
        }

        @Override
        protected Class getTypeByName(String name) {
            return classes.toInstantiate(name);
        }

        @Override
        protected void writeName(Output output, Class type, Registration registration) {
            if (!writable.contains(type)) {
                classes.checkWritable(type);
                writable.add(type);
            }
            super.writeName(output, type, registration);
        }
    }

    private static final class ClassNames extends Serializer<Class<?>> {
        private final Classes classes;

        ClassNames(Classes classes) {
            this.classes = classes;
        }

        @Override
        public void write(Kryo kryo, Output output, Class<?> type) {
            if (type.isHidden() || Proxy.isProxyClass(type)) {
                throw new Refusal(type.toString(), "it exists only in this process");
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
        public void write(Kryo kryo, Output output, Handle value) {
            if (filter != null) {
                throw new Refusal("a handle", "nothing would hold it while its exception travels");
            }
            format.write(value, output);
            handles.add(value);
        }

        @Override
        public Handle read(Kryo kryo, Input input, Class<? extends Handle> type) {
            return format.read(input);
        }
    }
}
