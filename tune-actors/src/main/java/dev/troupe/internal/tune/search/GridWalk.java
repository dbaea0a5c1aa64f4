package dev.troupe.internal.tune.search;

import dev.troupe.tune.Parameter;
import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/** Walks a grid from its start, and passes over each point as often as it has been suggested in some other order. */
public final class GridWalk {
    private final Space space;
    /** For each grid point, how many more times it was suggested than the walk has come by. */
    private final Map<Map<String, Object>, Integer> ahead = new HashMap<>();

    private int counted;
    private int number;

    public GridWalk(Space space) {
        this.space = space;
    }

    /** Takes all suggestions so far, and the searcher's answer for each number. */
    public Optional<Params> next(List<Params> suggestions, IntFunction<Optional<Params>> numbered) {
        for (; counted < suggestions.size(); counted++) {
            ahead.merge(cellOf(space, suggestions.get(counted)), 1, Integer::sum);
        }
        while (true) {
            Optional<Params> point = numbered.apply(number);
            if (point.isEmpty() || ahead.getOrDefault(cellOf(space, point.get()), 0) == 0) {
                return point;
            }
            ahead.merge(cellOf(space, point.get()), -1, Integer::sum);
            number++;
        }
    }

    private static Map<String, Object> cellOf(Space space, Params point) {
        Map<String, Object> cell = new HashMap<>();
        for (Parameter parameter : space.parameters()) {
            if (point.has(parameter.name())) {
                Object value = point.get(parameter.name());
                if (parameter.kind() == Parameter.Kind.GRID) {
                    cell.put(parameter.name(), value);
                }
                cell.putAll(cellOf(parameter.dependents(value), point));
            }
        }
        return cell;
    }
}
