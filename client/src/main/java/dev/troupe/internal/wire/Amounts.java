package dev.troupe.internal.wire;

import dev.troupe.Resources;
import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Positive amounts of resources, in units of 0.0001 so that sums are exact. */
public record Amounts(Map<String, Long> units) {
    public static final String CPU = "CPU";
    public static final Amounts NONE = new Amounts(Map.of());
    private static final double UNITS_IN_ONE = 10_000;

    public Amounts {
        SortedMap<String, Long> positive = new TreeMap<>(units);
        positive.values().removeIf(amount -> amount <= 0);
        units = Collections.unmodifiableSortedMap(positive);
    }

    public static Amounts of(Resources resources) {
        Map<String, Long> units = new TreeMap<>();
        resources.names().forEach(name -> units.put(name, Math.round(resources.get(name) * UNITS_IN_ONE)));
        return new Amounts(units);
    }

    public long get(String name) {
        return units.getOrDefault(name, 0L);
    }

    public Resources toResources() {
        Resources resources = Resources.none();
        for (Map.Entry<String, Long> each : units.entrySet()) {
            resources = resources.with(each.getKey(), each.getValue() / UNITS_IN_ONE);
        }
        return resources;
    }

    /** Shows a number of units as the amount that a user would write. */
    public static String show(long units) {
        return java.math.BigDecimal.valueOf(units, 4).stripTrailingZeros().toPlainString();
    }

    @Override
    public String toString() {
        return toResources().toString();
    }
}
