package dev.troupe.internal.codec;

import dev.troupe.Blob;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Knows values that nothing can change, so that one which is to be sent later needs no copy. */
final class Unchanging {
    private static final Set<Class<?>> PLAIN = Set.of(
            String.class,
            Integer.class,
            Long.class,
            Double.class,
            Float.class,
            Boolean.class,
            Short.class,
            Byte.class,
            Character.class);

    private static final ClassValue<Boolean> TYPES = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return isPlain(type)
                    || (type.isRecord()
                            && Stream.of(type.getRecordComponents()).allMatch(part -> isPlain(part.getType())));
        }
    };

    private Unchanging() {}

    private static boolean isPlain(Class<?> type) {
        return type.isPrimitive() || type.isEnum() || PLAIN.contains(type);
    }

    static boolean is(@Nullable Object value) {
        return value == null || value instanceof Handle || value instanceof Blob || TYPES.get(value.getClass());
    }
}
