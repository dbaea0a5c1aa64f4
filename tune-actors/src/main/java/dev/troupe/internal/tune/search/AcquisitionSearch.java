package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.rng.UniformRandomProvider;

/** Looks for the points that promise most: it draws many, and climbs from the best few. Each method returns the best first. */
final class AcquisitionSearch {
    private static final int DRAWS = 150;
    private static final int CLIMBS = 3;
    private static final int ROUNDS = 20;
    private static final int MOST_VALUES = 16;
    private static final int RETURNED = 40;

    private static final int LINE_POINTS = 50;
    private static final double LEAST_LINE_STEP = 0.05;

    @SuppressWarnings("ArrayRecordComponent") // Never changed, or compared with equals.
    private record Scored(double[] point, double promise) {}

    private final Axes axes;
    private final Acquisition acquisition;
    private final UniformRandomProvider random;
    private final List<Scored> scored = new ArrayList<>();
    private final double[] low;
    private final double[] high;

    AcquisitionSearch(Axes axes, Acquisition acquisition, UniformRandomProvider random) {
        this.axes = axes;
        this.acquisition = acquisition;
        this.random = random;
        low = new double[axes.size()];
        high = new double[axes.size()];
        Arrays.fill(high, 1);
    }

    List<Params> anywhere(List<double[]> leaders) {
        for (int i = 0; i < DRAWS; i++) {
            double[] leader = leaders.get(i % 2 == 0 && leaders.size() < 10 ? 0 : random.nextInt(leaders.size()));
            score(
                    switch (i % 3) {
                        case 0 -> redrawn(leader, 1);
                        case 1 -> redrawn(leader, 1.0 / axes.size());
                        default -> nudged(leader);
                    });
        }
        return climbed();
    }

    /** Searches a box around a point. Its choices stay as they are unless it is the best one. */
    List<Params> near(double[] centre, double reach, boolean best) {
        for (int i = 0; i < centre.length; i++) {
            double own = axes.isListed(i)
                    ? (best ? 1 : 0)
                    : Math.max(reach, axes.scale(i).width(centre[i]));
            low[i] = Math.max(0, centre[i] - own);
            high[i] = Math.min(1, centre[i] + own);
        }
        for (int i = 0; i < DRAWS / 3; i++) {
            score(i % 2 == 0 ? redrawn(centre, 0.3) : nudged(centre));
        }
        return climbed();
    }

    List<Params> along(double[] centre, int axis) {
        double offset = random.nextDouble();
        for (int i = 0; i < LINE_POINTS; i++) {
            double[] point = centre.clone();
            point[axis] = (i + offset) / LINE_POINTS;
            if (Math.abs(point[axis] - centre[axis]) > LEAST_LINE_STEP) {
                score(point);
            }
        }
        return best();
    }

    /** Draws one axis anew, and each of the others with the given chance. */
    private double[] redrawn(double[] from, double chance) {
        int sure = random.nextInt(from.length);
        double[] point = new double[from.length];
        Arrays.setAll(
                point,
                i -> i == sure || random.nextDouble() < chance
                        ? low[i] + random.nextDouble() * (high[i] - low[i])
                        : from[i]);
        return point;
    }

    private double[] nudged(double[] from) {
        double size = 0.4 * StrictMath.pow(0.03, random.nextDouble());
        double[] point = new double[from.length];
        Arrays.setAll(
                point,
                i -> axes.isListed(i)
                        ? from[i]
                        : Math.clamp(
                                from[i] + size * (2 * random.nextDouble() - 1) * (high[i] - low[i]), low[i], high[i]));
        return point;
    }

    private Scored score(double[] positions) {
        double[] point = Axes.filled(axes.snap(positions));
        double promise = acquisition.at(point, null);
        scored.add(new Scored(point, Double.isNaN(promise) ? Double.NEGATIVE_INFINITY : promise));
        return scored.getLast();
    }

    private List<Params> climbed() {
        scored.sort(Comparator.comparingDouble(each -> -each.promise));
        for (Scored start : List.copyOf(scored.subList(0, CLIMBS))) {
            var _ = stepped(slid(stepped(start)));
        }
        return best();
    }

    /** Follows the gradient on the axes of the point's numbers. */
    private Scored slid(Scored start) {
        double[] taken = axes.snap(start.point);
        double[] from = new double[taken.length];
        double[] to = new double[taken.length];
        for (int i = 0; i < taken.length; i++) {
            boolean fixed = Double.isNaN(taken[i]) || axes.isListed(i);
            from[i] = fixed ? start.point[i] : low[i];
            to[i] = fixed ? start.point[i] : high[i];
        }
        return Arrays.equals(from, to)
                ? start
                : score(Rprop.climb(acquisition::at, start.point, from, to, 0.03, ROUNDS));
    }

    /** Tries the other values of each choice, and the neighbours of each whole number. */
    private Scored stepped(Scored start) {
        Scored best = start;
        for (int axis : Axes.takenBy(axes.snap(start.point)).stream().toArray()) {
            for (double position : steps(axis, best.point[axis])) {
                if (position >= low[axis] && position <= high[axis] && position != best.point[axis]) {
                    double[] point = best.point.clone();
                    point[axis] = position;
                    Scored other = score(point);
                    best = other.promise > best.promise ? other : best;
                }
            }
        }
        return best;
    }

    private double[] steps(int axis, double position) {
        if (axes.scale(axis) instanceof ParameterScale.Listed choice) {
            int count = choice.values().size();
            return count > MOST_VALUES
                    ? random.doubles(MOST_VALUES).toArray()
                    : IntStream.range(0, count)
                            .mapToDouble(i -> (i + 0.5) / count)
                            .toArray();
        }
        double width = axes.scale(axis).width(position);
        return width == 0 ? new double[0] : new double[] {position - width, position + width};
    }

    private List<Params> best() {
        return scored.stream()
                .sorted(Comparator.comparingDouble(each -> -each.promise))
                .map(each -> axes.decode(axes.snap(each.point)))
                .distinct()
                .limit(RETURNED)
                .toList();
    }
}
