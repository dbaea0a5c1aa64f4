package dev.troupe.internal.tune.file;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.document.Spelling;
import dev.troupe.internal.program.ArgumentTemplate;
import dev.troupe.internal.spi.Numeral;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Space;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads {@code space}, and points of it. */
final class SpaceSection {
    private static final String WHEN = "when";
    private static final List<String> KEYS =
            List.of("uniform", "log_uniform", "integer", "log_integer", "quantized", "normal", "choice", "grid", WHEN);

    /** What Ray Tune calls them. Its ranges of whole numbers leave out the upper end, so they are not just taken. */
    private static final Map<String, String> RAY_KINDS = Map.of(
            "randint", "integer, which includes both ends",
            "lograndint", "log_integer, which includes both ends",
            "quniform", "quantized",
            "qrandint", "quantized",
            "randn", "normal",
            "grid_search", "grid");

    private SpaceSection() {}

    static Space read(DocumentValue section) {
        Space.Builder space = Space.builder();
        for (Map.Entry<String, DocumentValue> each : section.entries().entrySet()) {
            Space.Builder before = space;
            space = each.getValue().check(() -> add(before, each.getKey(), each.getValue()));
        }
        return space.build();
    }

    private static Space.Builder add(Space.Builder space, String name, DocumentValue parameter) {
        if (parameter.isList()) {
            throw parameter.error("is a bare list; write {choice: [...]}, {grid: [...]} or {uniform: [low, high]}");
        } else if (!parameter.isMap() && !parameter.typed().isEmpty()) {
            return space.choice(name, constant(parameter));
        }
        parameter.refuseKeys(RAY_KINDS);
        parameter.checkKeys(KEYS, List.of());
        List<String> kinds = parameter.entries().keySet().stream()
                .filter(key -> !key.equals(WHEN))
                .toList();
        if (kinds.size() != 1) {
            throw parameter.error(
                    kinds.isEmpty()
                            ? "has no kind; write it like {uniform: [0, 1]} or {choice: [a, b]}"
                            : "is both " + kinds.get(0) + " and " + kinds.get(1) + "; remove one");
        }
        DocumentValue given = requireNonNull(parameter.entries().get(kinds.getFirst()));
        Space.Builder added = add(space, name, kinds.getFirst(), given);
        for (Map.Entry<String, DocumentValue> branch : parameter
                .find(WHEN)
                .map(DocumentValue::entries)
                .orElse(Map.of())
                .entrySet()) {
            if (!kinds.getFirst().matches("choice|grid")) {
                throw branch.getValue().error("depends on " + name + ", which is no choice or grid");
            }
            added = added.when(name, chosen(given, branch.getKey(), branch.getValue()), read(branch.getValue()));
        }
        return added;
    }

    /** Text such as {@code uniform(0, 1)} would otherwise be given to every trial as it is. */
    private static Object constant(DocumentValue parameter) {
        if (parameter
                .typed()
                .matches(
                        "(?is)(tune\\.)?\\w*(uniform|int|integer|quantized|normal|randn|choice|grid|grid_search)\\s*:?\\s*[(\\[].*")) {
            throw parameter.error("is the text '" + parameter.text() + "'; write it like {uniform: [0, 1]}");
        }
        return value(parameter);
    }

    private static Space.Builder add(Space.Builder space, String name, String kind, DocumentValue given) {
        if (kind.equals("choice") || kind.equals("grid")) {
            Object[] values = given.items().stream().map(SpaceSection::value).toArray();
            return kind.equals("grid") ? space.grid(name, values) : space.choice(name, values);
        }
        List<DocumentValue> parts = parts(
                given,
                switch (kind) {
                    case "quantized" -> List.of("low", "high", "step");
                    case "normal" -> List.of("mean", "deviation");
                    default -> List.of("low", "high");
                });
        DocumentValue first = parts.get(0);
        DocumentValue second = parts.get(1);
        return switch (kind) {
            case "uniform" -> space.uniform(name, first.number(), second.number());
            case "log_uniform" -> space.logUniform(name, first.number(), second.number());
            case "integer" -> space.integer(name, first.whole(), second.whole());
            case "log_integer" -> space.logInteger(name, first.whole(), second.whole());
            case "quantized" ->
                space.quantized(
                        name, first.number(), second.number(), parts.get(2).number());
            default -> space.normal(name, first.number(), second.number());
        };
    }

    /** Reads numbers that are given in order, or by name. */
    private static List<DocumentValue> parts(DocumentValue given, List<String> names) {
        if (given.isMap()) {
            given.checkKeys(names, List.of());
            return names.stream().map(name -> given.get(name, "1")).toList();
        } else if (!given.isList() || given.items().size() != names.size()) {
            throw given.error("must be " + names.size() + " numbers, " + names
                    + (given.isList() ? ", but has " + given.items().size() : ""));
        }
        return given.items();
    }

    /** Reads a listed value so that a program gets it as it was typed. What JSON could not spell so is text. */
    private static Object value(DocumentValue given) {
        if (given.isList() || given.isMap()) {
            return part(given);
        } else if (given.isEmpty() && given.typed().isEmpty()) {
            throw given.error("is empty, which no parameter can be; for empty text, write \"\"");
        }
        Object value = given.isEmpty() ? given.typed() : part(given);
        return value.toString().equals(given.typed()) ? value : given.typed();
    }

    /** Reads what a program gets as JSON. */
    private static Object part(DocumentValue given) {
        if (given.isEmpty()) {
            throw given.error(
                    "is empty, which no part of a list or a map can be; if it is text, quote it, as in \"null\"");
        } else if (given.isList()) {
            return given.items().stream().map(SpaceSection::part).toList();
        } else if (given.isMap()) {
            Map<String, Object> map = new LinkedHashMap<>();
            given.entries().forEach((key, each) -> map.put(key, part(each)));
            return map;
        }
        Object plain = given.plain();
        return plain instanceof Double && Numeral.isOne(given.typed()) ? new Numeral(given.typed()) : plain;
    }

    /** Finds the value that a key under {@code when} stands for. */
    private static Object chosen(DocumentValue values, String key, DocumentValue branch) {
        List<DocumentValue> scalars = values.items().stream()
                .filter(item -> !item.isMap() && !item.isList())
                .toList();
        return scalars.stream()
                .filter(item -> item.typed().equals(key))
                .findFirst()
                .or(() -> scalars.stream()
                        .filter(item -> ArgumentTemplate.format(item.plain()).equals(key))
                        .findFirst())
                .map(SpaceSection::value)
                .orElseThrow(() -> branch.error("names no value of " + values.path() + "; "
                        + Spelling.advice(
                                key, scalars.stream().map(DocumentValue::typed).toList())));
    }

    /** Refuses a parameter that changes nothing for the program. One that others depend on decides which of them it gets. */
    static void requireUsed(DocumentValue section, Set<String> used) {
        section.entries().forEach((name, parameter) -> {
            Map<String, DocumentValue> branches = parameter.isMap()
                    ? parameter.find(WHEN).map(DocumentValue::entries).orElse(Map.of())
                    : Map.of();
            if (!used.contains(name)
                    && branches.values().stream()
                            .allMatch(branch -> branch.entries().isEmpty())) {
                throw parameter.error("is never used, so the program would not get it; put \"{" + name
                        + "}\" in command or env, or remove it");
            }
            branches.values().forEach(branch -> requireUsed(branch, used));
        });
    }

    private static boolean isListed(Space space, String name) {
        return space.parameters().stream()
                .anyMatch(parameter -> parameter.values().stream()
                        .anyMatch(
                                value -> parameter.name().equals(name) || isListed(parameter.dependents(value), name)));
    }

    static boolean everyPointHas(Space space, String name) {
        return space.parameters().stream()
                .anyMatch(parameter -> parameter.name().equals(name)
                        || (!parameter.values().isEmpty()
                                && parameter.values().stream()
                                        .allMatch(value -> everyPointHas(parameter.dependents(value), name))));
    }

    static Map<String, Object> point(DocumentValue point, Space space) {
        List<String> names = Spaces.names(space);
        Map<String, Object> values = new LinkedHashMap<>();
        point.entries().forEach((name, given) -> {
            if (!names.contains(name)) {
                throw given.error("is not in the space; " + Spelling.advice(name, names));
            }
            values.put(name, isListed(space, name) ? value(given) : given.plain());
        });
        return values;
    }
}
