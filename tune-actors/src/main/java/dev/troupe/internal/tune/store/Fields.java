package dev.troupe.internal.tune.store;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object in the journal. Its getters throw {@link IllegalArgumentException} for a field that is missing or amiss. */
record Fields(Map<String, Object> map) {
    Fields() {
        this(new LinkedHashMap<>());
    }

    @SuppressWarnings("unchecked") // The names of a JSON object are strings.
    static Fields of(Object value) {
        if (value instanceof Map<?, ?> map) {
            return new Fields((Map<String, Object>) map);
        }
        throw new IllegalArgumentException("an object is expected");
    }

    /** Adds a field, unless the value is null. */
    Fields put(String name, @Nullable Object value) {
        if (value != null) {
            map.put(name, value instanceof Fields fields ? fields.map : value);
        }
        return this;
    }

    boolean has(String name) {
        return map.containsKey(name);
    }

    private <T> T get(String name, Class<T> type) {
        Object value = map.get(name);
        if (!type.isInstance(value)) {
            throw new IllegalArgumentException(
                    "its \"" + name + "\" is " + (value == null ? "missing" : "of the wrong type"));
        }
        return requireNonNull(type.cast(value));
    }

    String text(String name) {
        return get(name, String.class);
    }

    int count(String name) {
        return get(name, Integer.class);
    }

    long whole(String name) {
        return get(name, Number.class).longValue();
    }

    double real(String name) {
        return map.get(name) instanceof String text
                ? Double.parseDouble(text)
                : get(name, Number.class).doubleValue();
    }

    boolean flag(String name) {
        return get(name, Boolean.class);
    }

    Fields object(String name) {
        return of(get(name, Map.class));
    }

    List<?> list(String name) {
        return get(name, List.class);
    }

    List<Fields> objects(String name) {
        return list(name).stream().map(Fields::of).toList();
    }
}
