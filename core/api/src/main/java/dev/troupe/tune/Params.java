package dev.troupe.tune;

import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.spi.Numeral;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The values of a trial's parameters, immutable and in order. A value is what JSON can hold: a {@code String}, a {@code
 * Boolean}, an {@code Integer} ({@code Long} if it is too large), a finite {@code Double}, or a list or map of these.
 *
 * <p>The getters throw {@link IllegalArgumentException} if there is no such parameter, or it is of another type.
 */
public final class Params {
    private final Map<String, Object> values;

    private Params(Map<String, Object> values) {
        this.values = values;
    }

    /**
     * Copies the values. An enum constant is kept as its name.
     *
     * @throws IllegalArgumentException if a value is of another type than those above
     */
    public static Params of(Map<String, ?> values) {
        Map<String, Object> copy = new LinkedHashMap<>();
        values.forEach((name, value) -> copy.put(name, plain(name, value)));
        return new Params(copy);
    }

    static Object plain(String name, @Nullable Object value) {
        if (value instanceof String
                || value instanceof Boolean
                || value instanceof Integer
                || value instanceof Numeral) {
            return value;
        } else if (value instanceof Byte || value instanceof Short || value instanceof Long) {
            long whole = ((Number) value).longValue();
            return whole == (int) whole ? (Object) (int) whole : value;
        } else if (value instanceof Float real) {
            return plain(name, Double.valueOf(real.toString()));
        } else if (value instanceof Double real && Double.isFinite(real)) {
            return real;
        } else if (value instanceof Enum<?> constant) {
            return constant.name();
        } else if (value instanceof List<?> list) {
            return list.stream().map(each -> plain(name, each)).toList();
        } else if (value instanceof Map<?, ?> map) {
            Map<String, Object> copy = new LinkedHashMap<>();
            map.forEach((key, each) -> copy.put(String.valueOf(key), plain(name, each)));
            return Collections.unmodifiableMap(copy);
        }
        throw new IllegalArgumentException("a value of the parameter " + Excerpt.of(name)
                + " must be text, a finite number, a boolean, an enum constant, or a list or map of these, but is "
                + (value == null || value instanceof Double
                        ? value
                        : "a " + value.getClass().getTypeName()));
    }

    /** Returns these values with one set. */
    public Params with(String name, Object value) {
        Map<String, Object> changed = new LinkedHashMap<>(values);
        changed.put(name, plain(name, value));
        return new Params(changed);
    }

    /** Returns whether there is such a parameter. One that depends on another's choice may be missing. */
    public boolean has(String name) {
        return values.containsKey(name);
    }

    public Object get(String name) {
        Object value = values.get(name);
        if (value == null) {
            throw new IllegalArgumentException(
                    "there is no parameter " + Excerpt.of(name) + ", only " + Excerpt.of(values.keySet()));
        }
        return value;
    }

    /** Returns a number, whole or not. */
    public double getDouble(String name) {
        return get(name, Number.class, "a number").doubleValue();
    }

    public int getInt(String name) {
        long whole = getLong(name);
        if (whole != (int) whole) {
            throw mistaken(name, "an int");
        }
        return (int) whole;
    }

    public long getLong(String name) {
        Number number = get(name, Number.class, "a whole number");
        if (!(number instanceof Long) && number.doubleValue() != (double) number.longValue()) {
            throw mistaken(name, "a whole number");
        }
        return number.longValue();
    }

    public String getString(String name) {
        return get(name, String.class, "text");
    }

    public boolean getBoolean(String name) {
        return get(name, Boolean.class, "a boolean");
    }

    private <T> T get(String name, Class<T> type, String wanted) {
        if (!type.isInstance(get(name))) {
            throw mistaken(name, wanted);
        }
        return type.cast(get(name));
    }

    private IllegalArgumentException mistaken(String name, String wanted) {
        return new IllegalArgumentException(
                "the parameter " + Excerpt.of(name) + " is " + Excerpt.of(get(name)) + ", which is not " + wanted);
    }

    public Map<String, Object> asMap() {
        return Collections.unmodifiableMap(values);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Params that && values.equals(that.values);
    }

    @Override
    public int hashCode() {
        return values.hashCode();
    }

    @Override
    public String toString() {
        return values.toString();
    }
}
