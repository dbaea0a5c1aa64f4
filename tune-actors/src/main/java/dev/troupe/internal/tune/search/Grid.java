package dev.troupe.internal.tune.search;

import dev.troupe.tune.Parameter;
import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.math.BigInteger;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.rng.UniformRandomProvider;

/**
 * Numbers the points of a space's grid. A grid has the points of all its branches, one after the other. A choice is drawn
 * and not walked, so it has as many as its largest branch, and a smaller branch wraps round.
 */
final class Grid {
    private static final BigInteger LARGEST = BigInteger.valueOf(Long.MAX_VALUE);

    private Grid() {}

    static long size(Space space) {
        return count(space).min(LARGEST).longValue();
    }

    private static BigInteger count(Space space) {
        return space.parameters().stream().map(Grid::count).reduce(BigInteger.ONE, BigInteger::multiply);
    }

    private static BigInteger count(Parameter parameter) {
        Stream<BigInteger> branches = parameter.values().stream().map(value -> count(parameter.dependents(value)));
        return parameter.kind() == Parameter.Kind.GRID
                ? branches.reduce(BigInteger.ZERO, BigInteger::add)
                : branches.reduce(BigInteger.ONE, BigInteger::max);
    }

    /** Returns the point with this number, wrapping round, with draws for the parameters that are no grid. */
    static Params point(Space space, long number, UniformRandomProvider random) {
        Map<String, Object> point = new LinkedHashMap<>();
        fill(space, number, random, point);
        return Params.of(point);
    }

    private static void fill(Space space, long number, UniformRandomProvider random, Map<String, Object> point) {
        List<Parameter> parameters = space.parameters();
        long[] digits = new long[parameters.size()];
        long rest = number;
        for (int i = digits.length - 1; i >= 0; i--) {
            long base = count(parameters.get(i)).min(LARGEST).longValue();
            digits[i] = rest % base;
            rest /= base;
        }
        for (int i = 0; i < digits.length; i++) {
            fill(parameters.get(i), digits[i], random, point);
        }
    }

    private static void fill(
            Parameter parameter, long number, UniformRandomProvider random, Map<String, Object> point) {
        long rest = number;
        Object value;
        if (parameter.kind() == Parameter.Kind.GRID) {
            Iterator<Object> values = parameter.values().iterator();
            for (value = values.next(); rest >= size(parameter.dependents(value)); value = values.next()) {
                rest -= size(parameter.dependents(value));
            }
        } else {
            value = Spaces.draw(parameter, random);
        }
        point.put(parameter.name(), value);
        fill(parameter.dependents(value), rest, random, point);
    }
}
