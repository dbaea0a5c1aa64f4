package dev.troupe.internal.tune.search;

import java.util.Arrays;

/** Climbs a function within a box by the signs of its gradient (Riedmiller and Braun, 1993), so that no scale matters. */
final class Rprop {
    interface Slope {
        /** Returns the height at a point, and writes the gradient into an array of zeros. */
        double at(double[] point, double[] gradient);
    }

    private Rprop() {}

    /** Returns the highest point that it came by. */
    static double[] climb(Slope slope, double[] start, double[] low, double[] high, double firstShare, int rounds) {
        double[] point = start.clone();
        double[] best = start;
        double highest = Double.NEGATIVE_INFINITY;
        double[] steps = new double[point.length];
        Arrays.setAll(steps, i -> firstShare * (high[i] - low[i]));
        double[] signs = new double[point.length];
        for (int round = 0; round < rounds; round++) {
            double[] gradient = new double[point.length];
            double height = slope.at(point, gradient);
            if (height > highest) {
                highest = height;
                best = point.clone();
            }
            for (int i = 0; i < point.length; i++) {
                double sign = Double.isNaN(gradient[i]) ? 0 : Math.signum(gradient[i]);
                steps[i] *= sign * signs[i] > 0 ? 1.25 : sign * signs[i] < 0 ? 0.5 : 1;
                signs[i] = sign;
                point[i] = Math.clamp(point[i] + sign * steps[i], low[i], high[i]);
            }
        }
        return best;
    }
}
