package dev.troupe.internal.tune.store;

import dev.troupe.internal.spi.Numeral;
import dev.troupe.tune.Parameter;
import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Matches stored values with those of a space. Format 1 kept what a listed value means, and not how it was typed. */
final class StoredValues {
    private StoredValues() {}

    /** Returns whether a value is the stored one: as it is spelled, or else by what it means. */
    static boolean match(@Nullable Object stored, @Nullable Object value, boolean spelled) {
        if (stored instanceof List<?> was && value instanceof List<?> is) {
            return was.size() == is.size()
                    && IntStream.range(0, is.size()).allMatch(i -> match(was.get(i), is.get(i), spelled));
        } else if (stored instanceof Map<?, ?> was && value instanceof Map<?, ?> is) {
            return was.keySet().equals(is.keySet())
                    && is.keySet().stream().allMatch(key -> match(was.get(key), is.get(key), spelled));
        } else if (stored instanceof Double real && value instanceof Numeral typed) {
            return spelled ? real.toString().equals(typed.toString()) : real == typed.doubleValue();
        } else if (!spelled && stored instanceof Double real && value instanceof String text) {
            return isUnusual(text) && real == Double.parseDouble(text.replace("_", ""));
        } else if (!spelled && stored instanceof Boolean truth && value instanceof String text) {
            return !text.equals(truth.toString()) && text.equalsIgnoreCase(truth.toString());
        }
        return Objects.equals(stored, value);
    }

    /** Tells the numbers that YAML has and JSON lacks, such as .5 and +1.0, which are kept as text. */
    private static boolean isUnusual(String text) {
        return text.matches("[-+]?(\\d[\\d_]*\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?") && !Numeral.isOne(text);
    }

    /** Returns a stored point with the very values that the space lists. */
    static Params restore(Params stored, Space space) {
        Params point = stored;
        for (Parameter parameter : space.parameters()) {
            if (point.has(parameter.name()) && !parameter.values().isEmpty()) {
                Object was = point.get(parameter.name());
                Object is = parameter.values().stream()
                        .filter(value -> match(was, value, true))
                        .findFirst()
                        .or(() -> parameter.values().stream()
                                .filter(value -> match(was, value, false))
                                .findFirst())
                        .orElse(was);
                point = restore(point.with(parameter.name(), is), parameter.dependents(is));
            }
        }
        return point;
    }
}
