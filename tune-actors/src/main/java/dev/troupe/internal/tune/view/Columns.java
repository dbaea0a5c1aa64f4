package dev.troupe.internal.tune.view;

import dev.troupe.tune.Parameter;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The names of an experiment's metrics and parameters, in the order in which every view shows them. */
final class Columns {
    private Columns() {}

    /** Returns the metrics of the goal, and then the others alphabetically. */
    static List<String> metrics(Overview overview) {
        Set<String> others = new TreeSet<>();
        for (Overview.Row row : overview.trials()) {
            others.addAll(row.metrics().keySet());
        }
        List<String> names = new ArrayList<>(overview.goal().metrics());
        names.forEach(others::remove);
        names.addAll(others);
        return names;
    }

    /**
     * Returns each parameter's definitions: one as a rule, several if branches of the space share the name, and none if
     * only a trial has it.
     */
    static Map<String, List<Parameter>> parameters(Overview overview) {
        Map<String, List<Parameter>> found = new LinkedHashMap<>();
        collect(overview.space(), found);
        for (Overview.Row row : overview.trials()) {
            for (String name : row.params().asMap().keySet()) {
                found.putIfAbsent(name, List.of());
            }
        }
        return found;
    }

    private static void collect(Space space, Map<String, List<Parameter>> found) {
        for (Parameter parameter : space.parameters()) {
            found.computeIfAbsent(parameter.name(), _ -> new ArrayList<>()).add(parameter);
            for (Object value : parameter.values()) {
                collect(parameter.dependents(value), found);
            }
        }
    }
}
