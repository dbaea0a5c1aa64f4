package dev.troupe.tune;

import dev.troupe.internal.spi.Excerpt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One dimension of a {@link Space}, for searchers and schedulers to read. A getter that does not apply to the kind throws
 * {@link IllegalStateException}.
 */
public final class Parameter {
    /** More kinds may be added. */
    public enum Kind {
        UNIFORM,
        LOG_UNIFORM,
        INTEGER,
        LOG_INTEGER,
        QUANTIZED,
        NORMAL,
        CHOICE,
        GRID
    }

    private final String name;
    private final Kind kind;
    private final Map<String, Double> numbers;
    private final List<Object> values;
    private final Map<Object, Space> dependents;

    Parameter(String name, Kind kind, Map<String, Double> numbers, List<Object> values, Map<Object, Space> dependents) {
        this.name = name;
        this.kind = kind;
        this.numbers = numbers;
        this.values = values;
        this.dependents = dependents;
    }

    public String name() {
        return name;
    }

    public Kind kind() {
        return kind;
    }

    /** Returns the least value of a range. */
    public double low() {
        return number("low");
    }

    /** Returns the greatest value of a range, which belongs to it. */
    public double high() {
        return number("high");
    }

    /** Returns the distance between a quantized parameter's values, which start at {@link #low}. */
    public double step() {
        return number("step");
    }

    public double mean() {
        return number("mean");
    }

    /** Returns a normal parameter's standard deviation. */
    public double deviation() {
        return number("deviation");
    }

    private double number(String what) {
        Double number = numbers.get(what);
        if (number == null) {
            throw new IllegalStateException(
                    "the parameter " + Excerpt.of(name) + " is " + kind + ", and has no " + what);
        }
        return number;
    }

    /** Returns the values of a choice or a grid, as {@link Params} holds them; for other kinds, none. */
    public List<Object> values() {
        return values;
    }

    /** Returns the parameters that exist only when this one has the given value; often none. */
    public Space dependents(Object value) {
        return dependents.getOrDefault(value, Space.EMPTY);
    }

    Parameter with(Object value, Space space) {
        Map<Object, Space> changed = new LinkedHashMap<>(dependents);
        changed.put(value, space);
        return new Parameter(name, kind, numbers, values, changed);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Parameter that
                && name.equals(that.name)
                && kind == that.kind
                && numbers.equals(that.numbers)
                && values.equals(that.values)
                && dependents.equals(that.dependents);
    }

    @Override
    public int hashCode() {
        return Objects.hash(name, kind, numbers, values);
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(name + ": " + kind.name().toLowerCase(Locale.ROOT) + " ");
        text.append(values.isEmpty() ? numbers : values);
        dependents.forEach((value, space) -> text.append(" when " + value + " " + space));
        return text.toString();
    }
}
