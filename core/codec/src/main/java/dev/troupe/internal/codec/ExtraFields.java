package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The fields that Java serialization would drop, though no method of their class makes up for that: transient ones,
 * and those that a class with its own methods inherits from one that is not Serializable. Each is written by name after
 * the rest, unless it leads to something that cannot travel.
 */
final class ExtraFields {
    private static final Pattern NATIVE_POINTER = Pattern.compile("(?i).*(ptr|handle|peer)|native.*");

    private final Class<?> type;
    private final Map<String, Field> fields = new LinkedHashMap<>();
    private final List<Field> hashCaches = new ArrayList<>();

    /** For each field that has been left out, the fields that say whether it has been made. */
    private final Map<Field, List<Field>> guards = new ConcurrentHashMap<>();

    ExtraFields(Class<?> type) {
        this.type = type;
    }

    void addTransient(Class<?> level, boolean travel) {
        for (Field field : sortedFields(level)) {
            if (FieldUse.remembersHash(type, field)) {
                field.setAccessible(true);
                hashCaches.add(field);
            } else if (travel && Modifier.isTransient(field.getModifiers())) {
                add(field);
            }
        }
    }

    void addInherited(Class<?> level) {
        FieldLevel.stateOf(level).stream()
                .filter(field -> !FieldUse.remembersHash(type, field))
                .forEach(this::add);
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

    /** Returns whether a field can be set to something that the object has not worked out for itself. */
    boolean mayChange() {
        return fields.values().stream()
                .anyMatch(field -> !Modifier.isFinal(field.getModifiers())
                        && !FieldUse.of(type).isDerived(field));
    }

    /** Returns the fields that say something about an object, and not just about its process. */
    List<Field> data() {
        return fields.values().stream()
                .filter(field -> !isLogger(field) && !field.getName().startsWith("bitmap$trans"))
                .filter(field -> field.getType() != long.class
                        || !NATIVE_POINTER.matcher(field.getName()).matches())
                .toList();
    }

    /** Passes on the values that must be alike in an object and a copy from another process. */
    void pair(Object own, Object copy, BiConsumer<@Nullable Object, @Nullable Object> alike) {
        for (Field field : data()) {
            Object here = GraphWalker.valueOf(field, own);
            Object sent = GraphWalker.valueOf(field, copy);
            boolean unsent = Objects.equals(sent, FieldLevel.zeroOf(field));
            boolean leftOut = unsent
                    && here != null
                    && (Modifier.isFinal(field.getModifiers())
                            || here instanceof AutoCloseable
                            || isListener(field.getType())
                            || isTied(field, here));
            // What is made on first use may have been made at one end only.
            if (!leftOut && !((unsent || Objects.equals(here, FieldLevel.zeroOf(field))) && isLazy(field))) {
                alike.accept(here, sent);
            }
        }
    }

    private boolean isLazy(Field field) {
        FieldUse use = FieldUse.of(type);
        return guardsOf(field).stream()
                .anyMatch(guard -> use.isDerived(guard) || guard.getName().startsWith("bitmap$trans"));
    }

    void write(GraphKryo graph, Output output, Object object) throws IllegalAccessException {
        WriteContext writing = graph.writing();
        // Half a connection is worse than none. Only a Serializable class has said that it can do without a field.
        boolean mayOmit = !writing.optional || object instanceof Serializable;
        List<Field> omitted = mayOmit ? omissions(writing, object) : List.of();
        for (Map.Entry<String, Field> entry : fields.entrySet()) {
            Field field = entry.getValue();
            if (!omitted.contains(field)) {
                graph.writeObjectOrNull(output, entry.getKey(), String.class);
                writeOptional(graph, output, field, object, mayOmit);
            }
        }
        graph.writeObjectOrNull(output, null, String.class);
    }

    private List<Field> omissions(WriteContext writing, Object object) throws IllegalAccessException {
        List<Field> omitted = new ArrayList<>();
        Field resource = null;
        for (Field field : fields.values()) {
            Object value = field.get(object);
            if (value == null || !(writing.lean || isTied(field, value) || writing.omits(field, value))) {
                continue;
            }
            omitted.add(field);
            omitted.addAll(guardsOf(field));
            // An exception is better off without a field than as a stand-in.
            if (writing.filter == null && !isLogger(field)) {
                checkNotMissed(field, value);
                resource = field;
            }
        }
        for (Field field : resource == null ? List.<Field>of() : fields.values()) {
            if (field.getType().isPrimitive()
                    && Modifier.isTransient(field.getModifiers())
                    && !omitted.contains(field)
                    && !Objects.equals(field.get(object), FieldLevel.zeroOf(field))) {
                // It may be a count that must be kept, or a position in what has been left out.
                throw refusal(
                        Objects.requireNonNull(resource),
                        "its transient field " + field.getName() + " has a value that may depend on it; remove"
                                + " `transient` from " + field.getName() + " to keep it, or reset it first");
            }
        }
        return omitted;
    }

    private List<Field> guardsOf(Field omitted) {
        return guards.computeIfAbsent(omitted, _ -> {
            FieldUse use = FieldUse.of(type);
            boolean lazy = use.guards(omitted, omitted);
            return fields.values().stream()
                    .filter(field -> Modifier.isTransient(field.getModifiers()))
                    // Scala marks the transient lazy vals that it has made in the bits of one field.
                    .filter(field -> field.getName().startsWith("bitmap$trans")
                            || ((field.getType().isPrimitive()
                                            ? field.getType() == boolean.class
                                            : !lazy || field.equals(omitted))
                                    && use.guards(field, omitted)))
                    .toList();
        });
    }

    /** Throws if the class would not make a field again, and would go on without it to another answer. */
    private void checkNotMissed(Field field, Object value) {
        if (guardsOf(field).isEmpty()
                && Modifier.isTransient(field.getModifiers())
                && !(value instanceof AutoCloseable || value instanceof Thread || isListener(field.getType()))
                && (value instanceof Comparator || FieldUse.of(type).isTested(field))) {
            throw refusal(
                    field,
                    "the class would go on without it; make it on first use, make what it holds Serializable, or set"
                            + " it to null first");
        }
    }

    private NotEncodableException refusal(Field omitted, String more) {
        return new NotEncodableException(
                type.getName(), "its transient field " + omitted.getName() + " cannot travel, and " + more);
    }

    private static boolean isLogger(Field field) {
        return field.getType().getName().matches(".*Log(ger)?");
    }

    private static boolean isListener(Class<?> kind) {
        return kind.isInterface()
                && Stream.of(kind.getMethods())
                        .allMatch(each ->
                                each.getReturnType() == void.class || !Modifier.isAbstract(each.getModifiers()));
    }

    /** Spares a second draft in the commonest cases. */
    private static boolean isTied(Field field, Object value) {
        if (field.getType() == long.class) {
            return (Long) value != 0 && NATIVE_POINTER.matcher(field.getName()).matches();
        }
        return value.getClass().isHidden()
                ? !(value instanceof Serializable)
                : value instanceof Thread
                        || value instanceof ThreadLocal
                        || value instanceof ClassLoader
                        || value.getClass().getName().equals("java.util.logging.Logger");
    }

    /** Writes a field. If that fails and it may be left out, the next draft does so. */
    static void writeOptional(GraphKryo graph, Output output, Field field, Object object, boolean mayOmit)
            throws IllegalAccessException {
        WriteContext writing = graph.writing();
        boolean outer = writing.optional;
        int omissions = writing.omissions();
        writing.optional = true;
        try {
            FieldLevel.writeField(graph, output, field, object);
        } catch (NotEncodableException refusal) {
            Object value = field.get(object);
            if (mayOmit && value != null && !refusal.tooDeep() && writing.omissions() == omissions) {
                writing.omit(field, value);
            }
            throw refusal;
        }
        writing.optional = outer;
    }

    void read(GraphKryo graph, Input input, Object object) throws IllegalAccessException {
        for (String name = readName(graph, input); name != null; name = readName(graph, input)) {
            Object value = graph.readClassAndObject(input);
            Field field = fields.get(name);
            if (field != null) {
                field.set(object, value);
            }
        }
    }

    private static @Nullable String readName(GraphKryo graph, Input input) {
        return graph.readObjectOrNull(input, String.class);
    }

    /** A first pass may make an object remember a hash code from when it was unfinished. */
    void forgetHashBeforeSecondPass(ReadContext reading, Object object) {
        for (int i = 0; i < hashCaches.size(); i++) {
            Field field = hashCaches.get(i);
            reading.beforeSecondPass(() -> {
                try {
                    field.set(object, FieldLevel.zeroOf(field));
                } catch (IllegalAccessException e) {
                    throw new IllegalStateException(e);
                }
            });
        }
    }
}
