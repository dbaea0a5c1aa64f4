package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class FieldLevel implements ClassLevel {
    final Class<?> level;
    final List<Field> fields;

    /** Those in which the object remembers its hash code. They are written as they were before it did. */
    private final List<Field> hashCaches;

    FieldLevel(Class<?> level, Class<?> type) {
        this.level = level;
        fields = stateOf(level);
        fields.forEach(field -> field.setAccessible(true));
        hashCaches = fields.stream()
                .filter(field -> FieldUse.remembersHash(type, field))
                .toList();
    }

    static @Nullable Object zeroOf(Field field) {
        return Array.get(Array.newInstance(field.getType(), 1), 0);
    }

    static List<Field> stateOf(Class<?> type) {
        return Stream.of(type.getDeclaredFields())
                .filter(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
                .sorted(Comparator.comparing(Field::getName))
                .toList();
    }

    @Override
    public void write(GraphKryo graph, Output output, Object object) throws IllegalAccessException {
        for (Field field : fields) {
            if (!hashCaches.isEmpty() && hashCaches.contains(field)) {
                graph.writeClassAndObject(output, zeroOf(field));
            } else {
                writeField(graph, output, field, object);
            }
        }
    }

    @Override
    public void read(GraphKryo graph, Input input, Object object) throws IllegalAccessException {
        for (Field field : fields) {
            field.set(object, graph.readClassAndObject(input));
        }
    }

    static void writeField(GraphKryo graph, Output output, Field field, Object object) throws IllegalAccessException {
        Object value = field.get(object);
        try {
            graph.writeClassAndObject(output, value);
        } catch (RuntimeException e) {
            throw NotEncodableException.of(value, e).via(step(field.getDeclaringClass(), field.getName()));
        }
    }

    static String step(Class<?> owner, String field) {
        if (field.startsWith("this$")) {
            return "the enclosing `this` of the inner class " + owner.getName();
        }
        return field.startsWith("val$")
                ? "variable `" + field.substring("val$".length()) + "`, captured by " + owner.getName()
                : "field " + owner.getName() + "." + field;
    }
}
