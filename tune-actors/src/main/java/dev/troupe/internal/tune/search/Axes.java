package dev.troupe.internal.tune.search;

import dev.troupe.tune.Parameter;
import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;

/**
 * A space laid flat: one axis for each parameter of each branch, a choice before its dependents. A point is an array of
 * positions on their {@link ParameterScale}s, with NaN on the axes of the branches that it did not take.
 */
final class Axes {
    private record Axis(String name, ParameterScale scale, int parent, int branch) {}

    private static final int ROOT = -1;

    private final List<Axis> axes = new ArrayList<>();

    Axes(Space space) {
        add(space, ROOT, 0);
    }

    private void add(Space space, int parent, int branch) {
        for (Parameter parameter : space.parameters()) {
            int index = axes.size();
            axes.add(new Axis(parameter.name(), ParameterScale.of(parameter), parent, branch));
            for (int i = 0; i < parameter.values().size(); i++) {
                add(parameter.dependents(parameter.values().get(i)), index, i);
            }
        }
    }

    int size() {
        return axes.size();
    }

    ParameterScale scale(int axis) {
        return axes.get(axis).scale();
    }

    String name(int axis) {
        return axes.get(axis).name();
    }

    boolean isListed(int axis) {
        return scale(axis) instanceof ParameterScale.Listed;
    }

    /** Returns the nearest point of the space. The positions must include those of the branches that it will take. */
    double[] snap(double[] positions) {
        return point(i -> scale(i).width(positions[i]) == 0
                ? Math.clamp(positions[i], 0, 1)
                : scale(i).position(scale(i).value(positions[i])));
    }

    /** Returns a point with the middle of each axis that it lacks. */
    static double[] filled(double[] point) {
        double[] filled = point.clone();
        for (int i = 0; i < filled.length; i++) {
            filled[i] = Double.isNaN(filled[i]) ? 0.5 : filled[i];
        }
        return filled;
    }

    /** Builds a point, asking for its position on each axis that its choices lead to. */
    double[] point(IntToDoubleFunction positionOn) {
        double[] point = new double[axes.size()];
        for (int i = 0; i < point.length; i++) {
            point[i] = taken(axes.get(i), point) ? positionOn.applyAsDouble(i) : Double.NaN;
        }
        return point;
    }

    private boolean taken(Axis axis, double[] point) {
        return axis.parent() == ROOT
                || (!Double.isNaN(point[axis.parent()])
                        && scale(axis.parent()) instanceof ParameterScale.Listed choice
                        && choice.index(point[axis.parent()]) == axis.branch());
    }

    /** A value that is not of the space, as a scheduler may have set it, counts as missing. */
    double[] encode(Params params) {
        return point(i -> {
            Axis axis = axes.get(i);
            return params.has(axis.name())
                    ? axis.scale()
                            .admit(params.get(axis.name()))
                            .map(axis.scale()::position)
                            .orElse(Double.NaN)
                    : Double.NaN;
        });
    }

    Params decode(double[] point) {
        Map<String, Object> values = new LinkedHashMap<>();
        for (int i = 0; i < point.length; i++) {
            if (!Double.isNaN(point[i])) {
                values.put(axes.get(i).name(), scale(i).value(point[i]));
            }
        }
        return Params.of(values);
    }

    /** Returns the axes on which a point has a position. */
    static BitSet takenBy(double[] point) {
        BitSet taken = new BitSet();
        for (int i = 0; i < point.length; i++) {
            taken.set(i, !Double.isNaN(point[i]));
        }
        return taken;
    }
}
