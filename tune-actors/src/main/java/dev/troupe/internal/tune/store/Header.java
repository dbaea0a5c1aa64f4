package dev.troupe.internal.tune.store;

import dev.troupe.tune.Parameter;
import dev.troupe.tune.Space;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The journal's first line: what is searched for. A later run may widen the space, and change nothing else. */
public record Header(Space space, String goal, long seed) {
    /** Goes up whenever an older release could misread the directory, or the values in its checkpoints. */
    static final int FORMAT = 2;

    Fields write() {
        return new Fields()
                .put("troupe", "experiment")
                .put("format", FORMAT)
                .put("seed", seed)
                .put("goal", goal)
                .put("space", describe(space));
    }

    /** Returns why this release cannot read a journal with this first line, if it cannot. */
    static Optional<String> whyUnreadable(Fields stored) {
        return stored.count("format") > FORMAT
                ? Optional.of("has format " + stored.count("format") + ", from a newer release of Troupe")
                : Optional.empty();
    }

    /** Returns why this experiment cannot go on from the stored one, whatever its space. */
    Optional<String> conflictWith(Fields stored) {
        return whyUnreadable(stored)
                .or(() -> stored.text("goal").equals(goal)
                        ? Optional.empty()
                        : Optional.of("holds an experiment to " + stored.text("goal") + ", not to " + goal));
    }

    static Fields describe(Space space) {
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
