package dev.troupe;

import dev.troupe.internal.spi.Excerpt;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Amounts of named resources, immutable and exact to 0.0001. The built-in names are {@code CPU}, {@code GPU} and {@code
 * memory}; any other name is yours to give a meaning.
 */
public final class Resources {
    private static final int UNITS = 10_000;
    private static final double LARGEST = 9e14;
    private static final Resources NONE = new Resources(new TreeMap<>());

    private final SortedMap<String, Long> units;

    private Resources(SortedMap<String, Long> units) {
        this.units = units;
    }

    public static Resources none() {
        return NONE;
    }

    /** Returns only CPUs. Throws {@link IllegalArgumentException} for an amount that {@link #with} refuses. */
    public static Resources cpus(double amount) {
        return NONE.with("CPU", amount);
    }

    /**
     * Returns these resources with one amount set.
     *
     * @throws IllegalArgumentException if the name is blank, or the amount is negative, not finite, or too small to
     *     tell from zero
     */
    public Resources with(String name, double amount) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("a resource needs a name");
        }
        if (!(amount >= 0 && amount <= LARGEST)) {
            throw new IllegalArgumentException("the amount of " + Excerpt.of(name) + " must be a number from 0 to "
                    + LARGEST + ", but is " + amount);
        }
        long rounded = Math.round(amount * UNITS);
        if (rounded == 0 && amount > 0) {
            throw new IllegalArgumentException(
                    "the amount of " + Excerpt.of(name) + " must be 0 or at least 0.0001, but is " + amount);
        }
        SortedMap<String, Long> changed = new TreeMap<>(units);
        changed.put(name, rounded);
        return new Resources(changed);
    }

    /** Returns the amount of a resource, which is zero if it was never set. */
    public double get(String name) {
        return units.getOrDefault(name, 0L) / (double) UNITS;
    }

    /** Returns the names whose amounts were set, to zero too, in alphabetical order. */
    public Set<String> names() {
        return Collections.unmodifiableSet(units.keySet());
    }

    private Map<String, Long> positive() {
        Map<String, Long> positive = new TreeMap<>(units);
        positive.values().removeIf(amount -> amount == 0);
        return positive;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Resources that && positive().equals(that.positive());
    }

    @Override
    public int hashCode() {
        return positive().hashCode();
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "{", "}");
        units.forEach((name, amount) -> text.add(
                name + ": " + BigDecimal.valueOf(amount, 4).stripTrailingZeros().toPlainString()));
        return text.toString();
    }
}
