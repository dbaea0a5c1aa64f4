package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.codec.ValueCodec;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A static field, and any fields that lead on from its object, as in {@code Settings.INSTANCE.rate}. */
record StaticPath(List<Field> fields) {
    /** Reads what {@link #name} wrote. */
    static StaticPath named(String name, ClassLoader classes) throws ReflectiveOperationException {
        List<Field> fields = new ArrayList<>();
        for (String step : name.split("/", -1)) {
            int dot = step.lastIndexOf('.');
            Field field =
                    Class.forName(step.substring(0, dot), false, classes).getDeclaredField(step.substring(dot + 1));
            field.setAccessible(true);
            fields.add(field);
        }
        return new StaticPath(fields);
    }

    String name() {
        return fields.stream()
                .map(field -> field.getDeclaringClass().getName() + "." + field.getName())
                .collect(Collectors.joining("/"));
    }

    /** Returns a {@link #name} as source code would have it. */
    static String shown(String name) {
        return name.replaceAll("/[^/]*\\.", ".");
    }

    StaticPath then(Field next) {
        return new StaticPath(Stream.concat(fields.stream(), Stream.of(next)).toList());
    }

    Field last() {
        return fields.getLast();
    }

    boolean isFinal() {
        return Modifier.isFinal(last().getModifiers());
    }

    /** Returns false if a field on the way is null. */
    boolean exists() {
        return fields.size() == 1 || (parent().exists() && parent().get() != null);
    }

    private StaticPath parent() {
        return new StaticPath(fields.subList(0, fields.size() - 1));
    }

    @Nullable
    Object get() {
        try {
            return last().get(fields.size() == 1 ? null : parent().get());
        } catch (IllegalAccessException e) {
            throw new AssertionError("the field was made accessible", e);
        }
    }

    void set(@Nullable Object value) throws IllegalAccessException {
        if (fields.size() > 1) {
            // A singleton may be made on first use.
            var _ = ValueCodec.valueOfConstant(fields.getFirst());
        }
        if (isFinal()) {
            Contents.replace(requireNonNull(get()), value);
        } else {
            last().set(fields.size() == 1 ? null : parent().get(), value);
        }
    }
}
