package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The fields that Java serialization would drop, though their class has not asked for that: the transient ones of a
 * class that is not Serializable, and those that a class with its own methods inherits from one that is not. Each is
 * written by name after the rest, unless it leads to something that cannot travel.
 */
final class ExtraFields {
    /** A hash code that was remembered may be wrong in another process, and is worked out again there. */
    private static final Pattern HASH_CACHE =
            Pattern.compile("(?i)_?(cached|memoized)?_?hash(code)?(cache|IsZero|\\$.*)?");

    private final Map<String, Field> fields = new LinkedHashMap<>();
    private final List<Field> hashCaches = new ArrayList<>();

    void addTransient(Class<?> level, boolean travel) {
        for (Field field : sortedFields(level)) {
            if (!Modifier.isTransient(field.getModifiers())) {
                continue;
            }
            boolean small = field.getType() == int.class || field.getType() == boolean.class;
            if (small && HASH_CACHE.matcher(field.getName()).matches()) {
                field.setAccessible(true);
                hashCaches.add(field);
            } else if (travel) {
                add(field);
            }
        }
    }

    void addInherited(Class<?> level) {
        FieldLevel.stateOf(level).forEach(this::add);
    }

    private static List<Field> sortedFields(Class<?> level) {
        return Stream.of(level.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .sorted(Comparator.comparing(Field::getName))
                .toList();
    }

    private void add(Field field) {
        field.setAccessible(true);
        fields.put(field.getDeclaringClass().getName() + "." + field.getName(), field);
    }

    boolean isEmpty() {
        return fields.isEmpty();
    }

    void write(Graph graph, Output output, Object object) throws IllegalAccessException {
        Writing writing = graph.writing();
        Field omitted = null;
        Field set = null;
        for (Map.Entry<String, Field> entry : fields.entrySet()) {
            Field field = entry.getValue();
            Object value = field.get(object);
            if (field.getType().isPrimitive()) {
                set = Modifier.isTransient(field.getModifiers()) && !value.equals(zeroOf(field)) ? field : set;
            } else if (value != null && !writing.optional && (isTied(value) || writing.omits(field, value))) {
                omitted = field;
                continue;
            }
            graph.writeObjectOrNull(output, entry.getKey(), String.class);
            writeField(graph, output, field, object, value);
        }
        graph.writeObjectOrNull(output, null, String.class);
        if (omitted != null && set != null) {
            // The one may be a count that must be kept, or a flag that says that the other has been opened.
            throw new Refusal(
                    object.getClass().getName(),
                    "its transient field " + omitted.getName() + " cannot travel, and its transient field "
                            + set.getName() + " has a value that may depend on it; make the class Serializable to"
                            + " have both reset, or remove `transient` from " + set.getName() + " to keep it");
        }
    }

    /** Spares a second draft in the commonest cases. */
    private static boolean isTied(Object value) {
        Class<?> type = value.getClass();
        return type.isHidden()
                ? !(value instanceof Serializable)
                : value instanceof Thread || value instanceof ThreadLocal || value instanceof ClassLoader;
    }

    private static void writeField(Graph graph, Output output, Field field, Object object, @Nullable Object value)
            throws IllegalAccessException {
        Writing writing = graph.writing();
        boolean outer = writing.optional;
        writing.optional = true;
        try {
            FieldLevel.writeField(graph, output, field, object);
        } catch (Refusal refusal) {
            // Only the outermost is left out: half a connection is worse than none.
            if (!outer && value != null && !refusal.tooDeep()) {
                writing.omit(field, value);
            }
            throw refusal;
        }
        writing.optional = outer;
    }

    void read(Graph graph, Input input, Object object) throws IllegalAccessException {
        for (String name = readName(graph, input); name != null; name = readName(graph, input)) {
            Object value = graph.readClassAndObject(input);
            Field field = fields.get(name);
            if (field != null) {
                field.set(object, value);
            }
        }
    }

    private static @Nullable String readName(Graph graph, Input input) {
        return graph.readObjectOrNull(input, String.class);
    }

    /** A first pass may make an object remember a hash code from when it was unfinished. */
    void forgetHashBeforeSecondPass(Reading reading, Object object) {
        for (int i = 0; i < hashCaches.size(); i++) {
            Field field = hashCaches.get(i);
            reading.beforeSecondPass(() -> {
                try {
                    field.set(object, zeroOf(field));
                } catch (IllegalAccessException e) {
                    throw new IllegalStateException(e);
                }
            });
        }
    }

    private static Object zeroOf(Field primitive) {
        return Array.get(Array.newInstance(primitive.getType(), 1), 0);
    }
}
