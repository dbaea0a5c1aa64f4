package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.commons.rng.UniformRandomProvider;

/** Changes a point a little, and keeps it in its space. */
public final class Mutation {
    private static final double CHANCE_OF_A_NEW_DRAW = 0.25;
    private static final double LOG_SCALE_FACTOR = 1.2;
    private static final double SHARE_OF_THE_SCALE = 0.1;

    private Mutation() {}

    /** Changes the parameters whose names are accepted. Those that a changed choice brings along are drawn. */
    public static Params of(Space space, Params point, Predicate<String> mutated, UniformRandomProvider random) {
        return Spaces.build(space, parameter -> {
            String name = parameter.name();
            Optional<Object> old =
                    point.has(name) ? ParameterScale.of(parameter).admit(point.get(name)) : Optional.empty();
            if (old.isPresent() && !mutated.test(name)) {
                return old.get();
            }
            return old.isEmpty() || random.nextDouble() < CHANCE_OF_A_NEW_DRAW
                    ? Spaces.draw(parameter, random)
                    : neighbour(ParameterScale.of(parameter), old.get(), random.nextBoolean());
        });
    }

    private static Object neighbour(ParameterScale scale, Object value, boolean up) {
        double position = scale.position(value);
        double stride = switch (scale) {
            case ParameterScale.Real real when real.logarithmic() -> strideOfTheFactor(scale, value);
            case ParameterScale.Whole whole when whole.logarithmic() -> strideOfTheFactor(scale, value);
            case ParameterScale.Listed _ -> 0;
            default -> SHARE_OF_THE_SCALE;
        };
        return scale.value(position + (up ? 1 : -1) * Math.max(stride, scale.width(position)));
    }

    private static double strideOfTheFactor(ParameterScale scale, Object value) {
        return scale.position(((Number) value).doubleValue() * LOG_SCALE_FACTOR) - scale.position(value);
    }
}
