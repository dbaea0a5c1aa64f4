package dev.troupe.internal.state;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.troupe.internal.codec.CallerVersion;
import dev.troupe.internal.codec.Handle;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/** Writes one state. A class is named only where it is not the declared one, so that most classes can be renamed. */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"}) // An object that a state has twice is one object.
final class StateWriter {
    private static final int UNFINISHED = -1;

    private final StateFormat format;
    private final JsonGenerator json;
    private final ByteArrayOutputStream bytes;
    private final Map<Object, Integer> numbers = new IdentityHashMap<>(4);

    /** The objects that have been written without their class. */
    private final Set<Object> unnamed = Collections.newSetFromMap(new IdentityHashMap<>(4));

    /** How many of JSON's arrays and objects have begun. */
    private int begun;

    private int depth;

    StateWriter(StateFormat format, JsonGenerator json, ByteArrayOutputStream bytes) {
        this.format = format;
        this.json = json;
        this.bytes = bytes;
    }

    static Misfit tooLarge() {
        return new Misfit("takes the whole past " + (StateFormat.MOST_BYTES >> 20) + " MiB");
    }

    void write(@Nullable Object value, Type declared) throws IOException {
        Class<?> expected = StateReader.boxed(Generics.rawOf(declared));
        if (bytes.size() > StateFormat.MOST_BYTES) {
            throw tooLarge();
        }
        switch (value) {
            case null -> json.writeNull();
            case Boolean truth -> json.writeBoolean(truth);
            case String text -> json.writeString(text);
            case Long number -> json.writeNumber(number);
            case Number number
            when number.getClass() == expected
                    && JdkTypes.TEXTS.containsKey(expected)
                    && Double.isFinite(number.doubleValue())
                    && !(number instanceof BigDecimal || number instanceof BigInteger) ->
                json.writeNumber(number.toString());
            case Enum<?> constant -> tagged("enum", constant.getDeclaringClass().getName(), constant.name());
            case Object simple
            when JdkTypes.TEXTS.containsKey(simple.getClass()) && !(simple instanceof StringBuilder) ->
                tagged(simple.getClass().getSimpleName(), simple.toString());
            default -> writeOnce(value, declared);
        }
    }

    private void begin(String tag) throws IOException {
        begun++;
        json.writeStartArray();
        json.writeString(tag);
    }

    private void tagged(String tag, String... texts) throws IOException {
        begin(tag);
        for (String text : texts) {
            json.writeString(text);
        }
        json.writeEndArray();
    }

    private void writeOnce(Object value, Type declared) throws IOException {
        Integer known = numbers.putIfAbsent(value, UNFINISHED);
        if (known == null) {
            if (++depth > StateFormat.MOST_DEPTH) {
                throw new Misfit("is nested more than " + StateFormat.MOST_DEPTH + " deep; keep a chain in a list");
            }
            int number = begun;
            writeWhole(value, declared);
            depth--;
            // Empty ones are often one object for all types of element.
            if (value instanceof Collection<?> all && all.isEmpty() && isFixed(value)) {
                numbers.remove(value);
            } else {
                numbers.put(value, number);
            }
        } else if (known == UNFINISHED) {
            throw new Misfit(
                    "leads back to a " + value.getClass().getName() + " that contains it; store an id in its place");
        } else if (unnamed.contains(value) && Generics.rawOf(declared) != value.getClass()) {
            // The field that has it first may be removed.
            tagged("same", known.toString(), value.getClass().getName());
        } else {
            tagged("same", known.toString());
        }
    }

    private static boolean isFixed(Object collection) {
        String tag = JdkTypes.tagOf(collection);
        return "List".equals(tag) || "Set".equals(tag);
    }

    private void writeWhole(Object value, Type declared) throws IOException {
        String tag = JdkTypes.tagOf(value);
        Object backing = tag == null ? null : JdkTypes.backingOf(value);
        if (backing != null) {
            begin("view");
            json.writeString(tag);
            writeOnce(backing, declared);
            json.writeEndArray();
            return;
        } else if (tag != null && !(value instanceof SortedSet || value instanceof SortedMap)) {
            checkDistinct(value instanceof Map<?, ?> map ? map.keySet() : value instanceof Set<?> set ? set : Set.of());
        }
        switch (value) {
            case Handle handle -> {
                List<String> parts = format.handles.partsOf(handle);
                if (parts.isEmpty()) {
                    throw new Misfit("is " + handle + ", which ends with its job; store a value, or an actor's name");
                }
                tagged("entity", parts.toArray(String[]::new));
            }
            case StringBuilder text -> tagged("StringBuilder", text.toString());
            case byte[] raw -> tagged("bytes", Base64.getEncoder().encodeToString(raw));
            case Optional<?> optional ->
                elements("Optional", optional.stream().toList(), Generics.argumentOf(declared, Optional.class, 0));
            case Collection<?> all
            when tag != null -> elements(tag, all, Generics.argumentOf(declared, Iterable.class, 0));
            case Map<?, ?> map
            when tag != null -> {
                Type keys = Generics.argumentOf(declared, Map.class, 0);
                Type values = Generics.argumentOf(declared, Map.class, 1);
                begin(tag);
                for (Map.Entry<?, ?> entry : map.entrySet()) {
                    write(entry.getKey(), keys);
                    write(entry.getValue(), values);
                }
                json.writeEndArray();
            }
            case Object array
            when array.getClass().isArray() -> {
                Class<?> component = array.getClass().getComponentType();
                boolean asDeclared = Generics.rawOf(declared) == array.getClass();
                begin("array");
                json.writeString(asDeclared ? "" : component.getName());
                for (int i = 0; i < Array.getLength(array); i++) {
                    write(Array.get(array, i), asDeclared ? Generics.componentOf(declared, component) : component);
                }
                json.writeEndArray();
            }
            default -> writeObject(value, declared);
        }
    }

    private static void checkDistinct(Set<?> keys) {
        if (!keys.stream().allMatch(key -> key instanceof String || key instanceof Number)
                && new HashSet<>(keys).size() != keys.size()) {
            throw new Misfit("has keys or members that have become equal since they were added");
        }
    }

    private void elements(String tag, Collection<?> all, Type declared) throws IOException {
        begin(tag);
        for (Object element : all) {
            write(element, declared);
        }
        json.writeEndArray();
    }

    private void writeObject(Object value, Type declared) throws IOException {
        Class<?> type = value.getClass();
        if (type.isHidden() || type.isAnonymousClass() || isCallersCopy(type)) {
            throw namelessCode();
        }
        StateClass layout = StateClass.of(type).orElse(null);
        if (layout == null) {
            begin("serial");
            json.writeString(SerialForm.write(value, part -> write(part, Object.class)));
            json.writeEndArray();
            return;
        }
        boolean asDeclared = Generics.rawOf(declared) == type;
        Type owner = asDeclared ? declared : type;
        for (Field constant : layout.constants) {
            if (StateClass.valueOf(constant, null) == value) {
                begin("constant");
                json.writeString(type.getName());
                json.writeString(constant.getName());
                // A record is its components, which later code may change in the constant.
                if (type.isRecord()) {
                    writeFields(value, layout, owner);
                }
                json.writeEndArray();
                return;
            }
        }
        if (asDeclared) {
            unnamed.add(value);
            writeFields(value, layout, owner);
        } else {
            begin("object");
            json.writeString(type.getName());
            writeFields(value, layout, owner);
            json.writeEndArray();
        }
    }

    private void writeFields(Object value, StateClass layout, Type declared) throws IOException {
        begun++;
        json.writeStartObject();
        for (Map.Entry<String, Field> field : layout.fields.entrySet()) {
            try {
                if (field.getValue().isSynthetic() && field.getKey().startsWith("this$")) {
                    throw new Misfit(
                            "is the object that encloses a " + layout.type.getName() + "; make that class static");
                }
                json.writeFieldName(field.getKey());
                write(
                        StateClass.valueOf(field.getValue(), value),
                        Generics.resolve(field.getValue().getGenericType(), declared));
            } catch (Misfit e) {
                throw e.in(field.getKey());
            }
        }
        json.writeEndObject();
    }

    static boolean isCallersCopy(Class<?> type) {
        return type.getName().contains(CallerVersion.COPY);
    }

    static Misfit namelessCode() {
        return new Misfit(
                "has a lambda, an anonymous class or another version's function, which later code could take for another; use an enum or a named class");
    }
}
