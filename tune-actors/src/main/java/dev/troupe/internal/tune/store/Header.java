package dev.troupe.internal.tune.store;

import dev.troupe.tune.Parameter;
import dev.troupe.tune.Space;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The journal's first line: what is searched for, which no later run may change. */
public record Header(Space space, String metric, boolean maximize, long seed) {
    /** Goes up whenever an older release could misread the directory, or the values in its checkpoints. */
    static final int FORMAT = 2;

    Fields write() {
        return new Fields()
                .put("troupe", "experiment")
                .put("format", FORMAT)
                .put("seed", seed)
                .put("goal", goal())
                .put("space", describe(space));
    }

    private String goal() {
        return (maximize ? "maximize " : "minimize ") + metric;
    }

    /** Returns why this experiment cannot go on from the stored one, if it cannot. */
    Optional<String> conflictWith(Fields stored) {
        if (stored.count("format") > FORMAT) {
            return Optional.of("has format " + stored.count("format") + ", from a newer release of Troupe");
        }
        if (!stored.text("goal").equals(goal())) {
            return Optional.of("holds an experiment to " + stored.text("goal") + ", not to " + goal());
        }
        return difference(stored.object("space").map(), describe(space).map(), stored.count("format") > 1)
                .map(how -> "holds an experiment with another space: " + how);
    }

    private static Optional<String> difference(Map<String, Object> was, Map<String, Object> is, boolean spelled) {
        for (String name :
                Stream.concat(was.keySet().stream(), is.keySet().stream()).toList()) {
            if (!StoredValues.match(was.get(name), is.get(name), spelled)) {
                return Optional.of("the parameter " + name + " was " + was.getOrDefault(name, "not in it")
                        + ", and is now " + is.getOrDefault(name, "left out"));
            }
        }
        // Seeded searchers and grids go by the order, and would try points again.
        return List.copyOf(was.keySet()).equals(List.copyOf(is.keySet()))
                ? Optional.empty()
                : Optional.of("its parameters were in the order " + was.keySet());
    }

    private static Fields describe(Space space) {
        Fields fields = new Fields();
        space.parameters().forEach(parameter -> fields.put(parameter.name(), describe(parameter)));
        return fields;
    }

    private static Fields describe(Parameter parameter) {
        List<?> terms = switch (parameter.kind()) {
            case UNIFORM, LOG_UNIFORM, INTEGER, LOG_INTEGER -> List.of(parameter.low(), parameter.high());
            case QUANTIZED -> List.of(parameter.low(), parameter.high(), parameter.step());
            case NORMAL -> List.of(parameter.mean(), parameter.deviation());
            case CHOICE, GRID -> parameter.values();
        };
        List<Map<String, Object>> branches = parameter.values().stream()
                .filter(value -> !parameter.dependents(value).parameters().isEmpty())
                .map(value -> new Fields()
                        .put("value", value)
                        .put("space", describe(parameter.dependents(value)))
                        .map())
                .toList();
        return new Fields()
                .put(parameter.kind().name().toLowerCase(Locale.ROOT), terms)
                .put("when", branches.isEmpty() ? null : branches);
    }
}
