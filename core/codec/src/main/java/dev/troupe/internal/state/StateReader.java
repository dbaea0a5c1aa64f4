package dev.troupe.internal.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one state into the types that today's code declares. Nothing is converted unless it keeps its value. */
final class StateReader {
    private record Numeral(String text) {}

    /** One of JSON's arrays or objects, which is made into a value when it is first needed. */
    private static final class Node {
        final List<@Nullable Object> items = new ArrayList<>();

        /** Null unless it is an object. */
        @Nullable
        Map<String, @Nullable Object> fields;

        @Nullable
        Object value;

        String text(int index) {
            return (String) requireNonNull(items.get(index));
        }

        List<@Nullable Object> from(int index) {
            return items.subList(index, items.size());
        }
    }

    private static final ClassValue<Class<?>> BOXES = new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
            return MethodType.methodType(type).wrap().returnType();
        }
    };

    private final StateFormat format;
    private final List<Node> nodes = new ArrayList<>();

    /** Those that have a value, in the order in which they got it. */
    private final List<Node> made = new ArrayList<>();

    StateReader(StateFormat format) {
        this.format = format;
    }

    static Class<?> boxed(Class<?> type) {
        return type.isPrimitive() ? BOXES.get(type) : type;
    }

    @Nullable
    Object read(JsonParser json, Type declared) throws IOException {
        json.nextToken();
        return read(parse(json), declared);
    }

    private @Nullable Object parse(JsonParser json) throws IOException {
        JsonToken token = json.currentToken();
        if (token == JsonToken.VALUE_NULL) {
            return null;
        } else if (!token.isStructStart()) {
            return token.isNumeric()
                    ? new Numeral(json.getText())
                    : token.isBoolean() ? (Object) json.getBooleanValue() : json.getText();
        }
        Node node = new Node();
        nodes.add(node);
        Map<String, @Nullable Object> fields = token == JsonToken.START_OBJECT ? new LinkedHashMap<>() : null;
        node.fields = fields;
        while (!json.nextToken().isStructEnd()) {
            if (fields == null) {
                node.items.add(parse(json));
            } else {
                String name = json.currentName();
                json.nextToken();
                fields.put(name, parse(json));
            }
        }
        return node;
    }

    private @Nullable Object read(@Nullable Object stored, Type declared) {
        Class<?> raw = Generics.rawOf(declared);
        Class<?> expected = boxed(raw);
        Object value = switch (stored) {
            case null -> null;
            case Numeral(String text) when expected == Double.class && text.contains(".") -> Double.valueOf(text);
            case Numeral(String text)
            when expected == Float.class
                    && text.contains(".")
                    && Float.toString(Float.parseFloat(text)).equals(text) -> Float.valueOf(text);
            case Numeral(String text) -> text.contains(".") ? (Object) Double.valueOf(text) : Long.valueOf(text);
            case Node node -> valueOf(node, declared);
            case String text -> text.intern(); // It may have been a literal, which code compares with ==.
            default -> stored;
        };
        if (value == null ? !raw.isPrimitive() : expected.isInstance(value)) {
            return value;
        }
        Object converted = value instanceof Number number ? convert(number, expected) : null;
        if (converted == null) {
            String was = value == null
                    ? "null"
                    : value instanceof Number
                            ? "the number " + value
                            : "a " + value.getClass().getTypeName();
            throw new Misfit("was stored as " + was + ", and is now declared as " + raw.getTypeName());
        }
        return converted;
    }

    private static @Nullable Object convert(Number number, Class<?> expected) {
        Function<String, Object> parser = Number.class.isAssignableFrom(expected) ? JdkTypes.TEXTS.get(expected) : null;
        try {
            BigDecimal exact = new BigDecimal(number.toString());
            Object converted = parser == null
                    ? null
                    : parser.apply(
                            expected == BigDecimal.class
                                    ? exact.toString()
                                    : exact.stripTrailingZeros().toPlainString());
            return converted != null && new BigDecimal(converted.toString()).compareTo(exact) == 0 ? converted : null;
        } catch (NumberFormatException _) {
            return null;
        }
    }

    private Object valueOf(Node node, Type declared) {
        if (node.value == null) {
            node.value = node.fields == null ? readTagged(node, declared) : readObject(node.fields, declared);
            made.add(node);
        }
        return node.value;
    }

    private Object readTagged(Node node, Type declared) {
        String tag = node.text(0);
        Class<?> raw = Generics.rawOf(declared);
        return switch (tag) {
            case "same" -> {
                Node first = nodes.get(Integer.parseInt(node.text(1)));
                yield valueOf(first, first.value == null && node.items.size() > 2 ? named(node.text(2)) : declared);
            }
            case "view" -> viewOf(node.text(1), valueOf((Node) requireNonNull(node.items.get(2)), declared));
            case "object" -> {
                Class<?> type = named(node.text(1));
                yield valueOf((Node) requireNonNull(node.items.get(2)), type == raw ? declared : type);
            }
            case "enum" -> {
                Class<?> type = raw.isEnum() ? raw : named(node.text(1));
                yield Stream.ofNullable(type.getEnumConstants())
                        .flatMap(Stream::of)
                        .filter(each -> ((Enum<?>) each).name().equals(node.text(2)))
                        .findFirst()
                        .orElseThrow(() -> lacks(type, node.text(2)));
            }
            case "constant" -> readConstant(node, declared);
            case "entity" ->
                format.handles.handleOf(
                        node.from(1).stream().map(String::valueOf).toList());
            case "bytes" -> Base64.getDecoder().decode(node.text(1));
            case "serial" ->
                SerialForm.read(
                        node.text(node.items.size() - 1),
                        readAll(node.items.subList(1, node.items.size() - 1), Object.class),
                        this::named);
            case "Optional" ->
                readAll(node.from(1), Generics.argumentOf(declared, Optional.class, 0)).stream()
                        .findFirst();
            case "array" -> readArray(node, declared);
            default -> readJdks(tag, node, declared);
        };
    }

    private Object readConstant(Node node, Type declared) {
        Class<?> raw = Generics.rawOf(declared);
        // A class that has been renamed is found by its declaration.
        Class<?> type = isConcrete(raw) ? find(node.text(1)).orElse(raw) : named(node.text(1));
        Optional<Object> constant = StateClass.of(type).stream()
                .flatMap(layout -> layout.constants.stream())
                .filter(field -> field.getName().equals(node.text(2)))
                .findFirst()
                .map(field -> StateClass.valueOf(field, null));
        if (node.items.size() == 3) {
            return constant.orElseThrow(() -> lacks(type, node.text(2)));
        }
        Object copy = valueOf((Node) requireNonNull(node.items.get(3)), type == raw ? declared : type);
        return constant.filter(copy::equals).orElse(copy);
    }

    private static Object viewOf(String tag, Object backing) {
        return switch (tag) {
            case "List" -> Collections.unmodifiableList((List<?>) backing);
            case "Set" -> Collections.unmodifiableSet((Set<?>) backing);
            default -> Collections.unmodifiableMap((Map<?, ?>) backing);
        };
    }

    private static Misfit lacks(Class<?> type, String constant) {
        return new Misfit("was stored as " + constant + ", which " + type.getName() + " does not have");
    }

    private Object readJdks(String tag, Node node, Type declared) {
        Class<?> simple = JdkTypes.TEXT_TAGS.get(tag);
        if (simple != null) {
            return requireNonNull(JdkTypes.TEXTS.get(simple)).apply(node.text(1));
        }
        try {
            var collection = JdkTypes.COLLECTIONS.get(tag);
            if (collection != null) {
                List<@Nullable Object> elements =
                        readAll(node.from(1), Generics.argumentOf(declared, Iterable.class, 0));
                Object made = collection.apply(elements);
                checkSize(((Collection<?>) made).size(), elements.size());
                return made;
            }
            Type keys = Generics.argumentOf(declared, Map.class, 0);
            Type values = Generics.argumentOf(declared, Map.class, 1);
            Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
            for (int i = 1; i < node.items.size(); i += 2) {
                entries.put(read(node.items.get(i), keys), read(node.items.get(i + 1), values));
            }
            Object made = requireNonNull(JdkTypes.MAPS.get(tag), tag).apply(entries);
            checkSize(((Map<?, ?>) made).size(), node.items.size() / 2);
            return made;
        } catch (ClassCastException | NullPointerException e) {
            throw new Misfit("cannot be put in a " + tag + " again: " + e, e);
        }
    }

    private static void checkSize(int now, int stored) {
        if (now != stored) {
            throw new Misfit("was stored with " + stored + " keys or members, of which only " + now + " differ now");
        }
    }

    private List<@Nullable Object> readAll(List<@Nullable Object> stored, Type declared) {
        List<@Nullable Object> values = new ArrayList<>(stored.size());
        stored.forEach(each -> values.add(read(each, declared)));
        return values;
    }

    private Object readArray(Node node, Type declared) {
        boolean asDeclared = node.text(1).isEmpty();
        Class<?> component = asDeclared ? Generics.rawOf(declared).getComponentType() : named(node.text(1));
        if (component == null) {
            throw new Misfit("was stored as an array, and is now declared as "
                    + Generics.rawOf(declared).getTypeName());
        }
        List<@Nullable Object> elements =
                readAll(node.from(2), asDeclared ? Generics.componentOf(declared, component) : component);
        Object array = Array.newInstance(component, elements.size());
        for (int i = 0; i < elements.size(); i++) {
            Array.set(array, i, elements.get(i));
        }
        return array;
    }

    private static boolean isConcrete(Class<?> type) {
        return !Modifier.isAbstract(type.getModifiers()) && StateClass.of(type).isPresent();
    }

    private Object readObject(Map<String, @Nullable Object> stored, Type declared) {
        Class<?> type = Generics.rawOf(declared);
        StateClass layout = isConcrete(type) ? StateClass.of(type).orElseThrow() : null;
        if (layout == null
                || (!stored.isEmpty()
                        && !layout.fields.isEmpty()
                        && Collections.disjoint(stored.keySet(), layout.fields.keySet()))) {
            throw new Misfit("was stored as an object with the fields " + stored.keySet() + ", and is now declared as "
                    + type.getTypeName() + (layout == null ? "" : " with " + layout.fields.keySet()));
        }
        Map<String, @Nullable Object> values = new HashMap<>();
        layout.fields.forEach((name, field) -> {
            try {
                if (stored.containsKey(name)) {
                    values.put(name, read(stored.get(name), Generics.resolve(field.getGenericType(), declared)));
                }
            } catch (Misfit e) {
                throw e.in(name);
            }
        });
        if (values.size() < layout.fields.size() && values.size() < stored.size()) {
            refuseRenaming(stored, layout, declared);
        }
        return layout.make(values);
    }

    /** A field that has gone while another has come that could hold its value may only have been renamed. */
    private void refuseRenaming(Map<String, @Nullable Object> stored, StateClass layout, Type declared) {
        stored.forEach((gone, value) -> layout.fields.forEach((added, field) -> {
            if (!layout.fields.containsKey(gone)
                    && !stored.containsKey(added)
                    && !isBlank(value)
                    && fits(value, Generics.resolve(field.getGenericType(), declared))) {
                throw new Misfit("is gone, and '" + added
                                + "' is new and could hold its value, so it may have been renamed;"
                                + " declare both, and move or clear the old one's value in restore")
                        .in(gone);
            }
        }));
    }

    private static boolean isBlank(@Nullable Object stored) {
        return switch (stored) {
            case null -> true;
            case Numeral(String text) -> Double.parseDouble(text) == 0;
            case Boolean flag -> !flag;
            default -> false;
        };
    }

    /** Leaves no trace, as another field may share a part of the value. */
    private boolean fits(@Nullable Object stored, Type declared) {
        if (stored instanceof Numeral && Number.class.isAssignableFrom(boxed(Generics.rawOf(declared)))) {
            return true;
        }
        Class<?> raw = Generics.rawOf(declared);
        Type element = raw.isArray()
                ? raw.componentType()
                : Iterable.class.isAssignableFrom(raw)
                        ? Generics.argumentOf(declared, Iterable.class, 0)
                        : raw == Optional.class ? Generics.argumentOf(declared, Optional.class, 0) : null;
        if (element != null && Generics.rawOf(element) != raw && fits(stored, element)) {
            return true;
        }
        int before = made.size();
        try {
            var _ = read(stored, declared);
            return true;
        } catch (Misfit _) {
            return false;
        } finally {
            while (made.size() > before) {
                made.removeLast().value = null;
            }
        }
    }

    private Optional<Class<?>> find(String name) {
        try {
            Class<?> primitive = Class.forPrimitiveName(name);
            return Optional.of(primitive == null ? Class.forName(name, false, format.classes) : primitive);
        } catch (ClassNotFoundException _) {
            return Optional.empty();
        }
    }

    private Class<?> named(String name) {
        return find(name).orElseThrow(() -> new Misfit("was stored as a " + name + ", and there is no such class"));
    }
}
