package dev.troupe.internal.wire;

import dev.troupe.Resources;
import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.stream.Collectors;

/** Positive amounts of resources, in units of 0.0001 so that sums are exact. */
public record Amounts(Map<String, Long> units) {
    public static final String CPU = "CPU";
    public static final String GPU = "GPU";
    public static final String MEMORY = "memory";

    /** The units in one CPU, one GPU or one byte. */
    public static final long ONE = 10_000;

    public static final Amounts NONE = new Amounts(Map.of());

    public Amounts {
        SortedMap<String, Long> positive = new TreeMap<>(units);
        positive.values().removeIf(amount -> amount <= 0);
        units = Collections.unmodifiableSortedMap(positive);
    }

    public static Amounts of(Resources resources) {
        Map<String, Long> units = new TreeMap<>();
        resources.names().forEach(name -> units.put(name, Math.round(resources.get(name) * ONE)));
        return new Amounts(units);
    }

    public long get(String name) {
        return units.getOrDefault(name, 0L);
    }

    public static boolean isBuiltIn(String name) {
        return name.equals(CPU) || name.equals(GPU) || name.equals(MEMORY);
    }

    public Amounts plus(Amounts other) {
        Map<String, Long> sum = new TreeMap<>(units);
        other.units.forEach((name, more) ->
                sum.merge(name, more, (a, b) -> a > Long.MAX_VALUE - b ? Long.MAX_VALUE : a + b));
        return new Amounts(sum);
    }

    /** Refuses a request for GPUs that could not be given device by device. */
    public void checkGpus() {
        if (get(GPU) > ONE && get(GPU) % ONE != 0) {
            throw new IllegalArgumentException(
                    "GPUs come whole, or as a fraction of one, so " + show(get(GPU)) + " will not do");
        }
    }

    /** Returns words such as "2 CPU and 1 GPU". */
    public String inWords() {
        return inWords(memory -> show(memory) + " bytes");
    }

    /** Likewise, with memory rounded down. That will not do where two amounts are compared. */
    public String inRoundWords() {
        return inWords(memory -> ((memory / ONE) >> 20) + " MiB");
    }

    private String inWords(LongFunction<String> memory) {
        return units.isEmpty()
                ? "no resources"
                : units.entrySet().stream()
                        .map(each -> each.getKey().equals(MEMORY)
                                ? memory.apply(each.getValue()) + " of " + MEMORY
                                : show(each.getValue()) + " " + each.getKey())
                        .collect(Collectors.joining(" and "));
    }

    public Resources toResources() {
        Resources resources = Resources.none();
        for (Map.Entry<String, Long> each : units.entrySet()) {
            resources = resources.with(each.getKey(), (double) each.getValue() / ONE);
        }
        return resources;
    }

    public static String show(long units) {
        return java.math.BigDecimal.valueOf(units, 4).stripTrailingZeros().toPlainString();
    }

    @Override
    public String toString() {
        return toResources().toString();
    }
}
