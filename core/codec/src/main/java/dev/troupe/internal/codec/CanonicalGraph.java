package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Registration;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.internal.spi.LocalId;
import java.io.File;
import java.lang.invoke.SerializedLambda;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/** Writes one value for a {@link Fingerprint}: collections that have no order are sorted, and all code is noted. */
@SuppressWarnings({"rawtypes", "unchecked"}) // Kryo's signatures.
final class CanonicalGraph extends GraphKryo {
    private static final int LONGEST_PATH = 4096;

    private final Set<String> texts = new HashSet<>();
    private final Map<Class<?>, Registration> registrations = new HashMap<>();
    private final Set<Class<?>> classes = new HashSet<>();
    private final Map<Class<?>, SerializedLambda> lambdas = new HashMap<>();
    private final StableOrder order = new StableOrder();

    /** Kryo's constructor registers classes before the fields above exist. */
    private boolean writing;

    CanonicalGraph(ClassFinder classes, HandleFormat handles) {
        super(classes, new LambdaFactories(classes), handles, new Constants(classes));
    }

    Fingerprint fingerprintOf(Object value, WriteContext draft) {
        writing = true;
        Encoded bytes = encode((byte) 0, value, draft);
        return new Fingerprint(bytes, classes, List.copyOf(lambdas.values()), texts);
    }

    @Override
    public Registration getRegistration(Class type) {
        if (!writing) {
            return super.getRegistration(type);
        }
        Registration registration = registrations.get(type);
        if (registration == null) {
            registration = adapt(type, super.getRegistration(type));
            registrations.put(type, registration);
        }
        return registration;
    }

    private Registration adapt(Class<?> type, Registration usual) {
        if (type.isHidden()) {
            return writing(usual, (output, lambda) -> {
                lambdas.computeIfAbsent(type, _ -> LambdaClass.of(type).formOf(lambda));
                usual.getSerializer().write(this, output, lambda);
            });
        }
        classes.add(type);
        if (type == String.class || File.class.isAssignableFrom(type) || Path.class.isAssignableFrom(type)) {
            return writing(usual, (output, name) -> {
                String text = name.toString();
                if (texts.size() <= Fingerprint.MOST_TEXTS && text.length() <= LONGEST_PATH && !text.contains("\0")) {
                    texts.add(text);
                }
                usual.getSerializer().write(this, output, name);
            });
        }
        if (type == LocalId.class) {
            return writing(usual, (_, _) -> {});
        }
        if (type == Class.class) {
            return writing(usual, (output, named) -> {
                classes.add((Class<?>) named);
                usual.getSerializer().write(this, output, named);
            });
        }
        return StableOrder.isUnordered(type) ? writing(usual, this::writeSorted) : usual;
    }

    private void writeSorted(Output output, Object collection) {
        List<?> members = order.membersOf(collection);
        output.writeVarInt(members.size(), true);
        members.forEach(member -> writeClassAndObject(output, member));
    }

    private static Registration writing(Registration usual, BiConsumer<Output, Object> writer) {
        Serializer<Object> serializer = new Serializer<>() {
            @Override
            public void write(Kryo kryo, Output output, Object value) {
                writer.accept(output, value);
            }

            @Override
            public Object read(Kryo kryo, Input input, Class<?> type) {
                throw new UnsupportedOperationException("a fingerprint is never read");
            }
        };
        return new Registration(usual.getType(), serializer, usual.getId());
    }
}
