package dev.troupe.internal.tune.search;

import dev.troupe.tune.Parameter;
import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.rng.UniformRandomProvider;

/** Counts, checks and draws the points of a space. */
public final class Spaces {
    private static final int DRAWS_FOR_UNTRIED = 24;

    private Spaces() {}

    /** Returns the number of grid points: 1 if there is no grid, and at most {@link Long#MAX_VALUE}. */
    public static long gridSize(Space space) {
        return Grid.size(space);
    }

    public static boolean walksGrid(Searcher searcher) {
        return searcher instanceof SeededSearcher seeded && seeded.method() == SeededSearcher.Method.GRID;
    }

    /** Returns why no number of trials follows from the space, if running each grid point once would not try all of it. */
    public static Optional<String> whyEndless(Space space, Searcher searcher) {
        boolean walks = walksGrid(searcher);
        for (Parameter parameter : space.parameters()) {
            if (parameter.values().size() != 1 && parameter.kind() != Parameter.Kind.GRID) {
                return Optional.of("the parameter " + parameter.name() + " is drawn, as it is no grid");
            } else if (parameter.values().size() != 1 && !walks) {
                return Optional.of("only the grid searcher tries each value of " + parameter.name() + " once");
            }
            for (Object value : parameter.values()) {
                Optional<String> below = whyEndless(parameter.dependents(value), searcher);
                if (below.isPresent()) {
                    return below;
                }
            }
        }
        return Optional.empty();
    }

    /** Returns why a point is not of the space, as a clause that names the parameter. */
    public static Optional<String> misfit(Space space, Params point) {
        return missing(space, point).or(() -> {
            try {
                complete(space, point, 0);
                return Optional.empty();
            } catch (IllegalArgumentException refusal) {
                return Optional.ofNullable(refusal.getMessage());
            }
        });
    }

    private static Optional<String> missing(Space space, Params point) {
        for (Parameter parameter : space.parameters()) {
            Optional<String> missing = point.has(parameter.name())
                    ? ParameterScale.of(parameter)
                            .admit(point.get(parameter.name()))
                            .flatMap(value -> missing(parameter.dependents(value), point))
                    : Optional.of("the parameter " + parameter.name() + " is missing");
            if (missing.isPresent()) {
                return missing;
            }
        }
        return Optional.empty();
    }

    /**
     * Returns a point that has the given values, in the space's order and types, and draws of the others. A choice that is
     * left out is drawn among the values under which the given parameters exist.
     *
     * @throws IllegalArgumentException if the space has no such point
     */
    public static Params complete(Space space, Params partial, long seed) {
        List<String> known = names(space);
        for (String name : partial.asMap().keySet()) {
            if (!known.contains(name)) {
                throw new IllegalArgumentException(
                        "the parameter " + name + " is not in the space, which has " + known);
            }
        }
        UniformRandomProvider random = Seeds.stream(seed, -1);
        Params point = build(
                space,
                parameter -> partial.has(parameter.name())
                        ? admitted(parameter, partial.get(parameter.name()))
                        : drawFor(parameter, partial, random));
        for (String name : partial.asMap().keySet()) {
            if (!point.has(name)) {
                throw new IllegalArgumentException(
                        "the parameter " + name + " depends on another choice than that of " + point);
            }
        }
        return point;
    }

    private static Object admitted(Parameter parameter, Object value) {
        ParameterScale scale = ParameterScale.of(parameter);
        return scale.admit(value)
                .orElseThrow(() -> new IllegalArgumentException("the parameter " + parameter.name() + " is "
                        + (value instanceof String ? "\"" + value + "\"" : value) + ", which is not "
                        + scale.describe()));
    }

    private static Object drawFor(Parameter parameter, Params partial, UniformRandomProvider random) {
        if (parameter.values().isEmpty()) {
            return draw(parameter, random);
        }
        List<Object> fittest = fittest(parameter, partial);
        return fittest.get(random.nextInt(fittest.size()));
    }

    /** Returns the values under which most of the given ones have a place. */
    private static List<Object> fittest(Parameter choice, Params partial) {
        TreeMap<Integer, List<Object>> byFit = new TreeMap<>();
        for (Object value : choice.values()) {
            byFit.computeIfAbsent(fit(choice.dependents(value), partial), _ -> new ArrayList<>())
                    .add(value);
        }
        return byFit.lastEntry().getValue();
    }

    /** A name that has a place counts even if its value does not fit, so that the refusal is about the value. */
    private static int fit(Space space, Params partial) {
        int fit = 0;
        for (Parameter parameter : space.parameters()) {
            if (partial.has(parameter.name())) {
                fit += 1
                        + ParameterScale.of(parameter)
                                .admit(partial.get(parameter.name()))
                                .map(value -> 1 + fit(parameter.dependents(value), partial))
                                .orElse(0);
            } else {
                fit += parameter.values().stream()
                        .mapToInt(value -> fit(parameter.dependents(value), partial))
                        .max()
                        .orElse(0);
            }
        }
        return fit;
    }

    /** Returns the name of each parameter that any point has, once, in the space's order. */
    public static List<String> names(Space space) {
        Set<String> names = new LinkedHashSet<>();
        for (Parameter parameter : space.parameters()) {
            names.add(parameter.name());
            parameter.values().forEach(value -> names.addAll(names(parameter.dependents(value))));
        }
        return List.copyOf(names);
    }

    /** In a space of few points a repeat would teach nothing, so it is suggested only if random draws are repeats too. */
    static Params firstUntried(
            List<Params> candidates,
            Space space,
            List<? extends Searcher.Observation> trials,
            UniformRandomProvider random) {
        return Stream.concat(
                        candidates.stream(),
                        Stream.generate(() -> draw(space, random)).limit(DRAWS_FOR_UNTRIED))
                .filter(candidate ->
                        trials.stream().noneMatch(trial -> trial.params().equals(candidate)))
                .findFirst()
                .orElse(candidates.getFirst());
    }

    static Params draw(Space space, UniformRandomProvider random) {
        return build(space, parameter -> draw(parameter, random));
    }

    static Object draw(Parameter parameter, UniformRandomProvider random) {
        return ParameterScale.of(parameter).value(random.nextDouble());
    }

    /** Asks for each parameter's value in order, and for its dependents' right after it. */
    static Params build(Space space, Function<Parameter, Object> valueOf) {
        Map<String, Object> point = new LinkedHashMap<>();
        fill(space, valueOf, point);
        return Params.of(point);
    }

    private static void fill(Space space, Function<Parameter, Object> valueOf, Map<String, Object> point) {
        for (Parameter parameter : space.parameters()) {
            Object value = valueOf.apply(parameter);
            point.put(parameter.name(), value);
            fill(parameter.dependents(value), valueOf, point);
        }
    }
}
