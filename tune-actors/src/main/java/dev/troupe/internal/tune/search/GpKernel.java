package dev.troupe.internal.tune.search;

import java.util.Arrays;

/**
 * How alike the values at two points are. It is the sum of a Matérn 5/2 kernel over all axes, and of a Cauchy kernel for each
 * axis by itself. The second part carries what was learnt of one parameter over to all values of the others.
 *
 * <p>Its settings are the logarithms of: each axis's length, the odds of the second part, how much shorter that part's lengths
 * are, and the noise's share of the variance. Lengths are in units of the points' spread.
 */
final class GpKernel {
    private static final double ROOT_5 = Math.sqrt(5);
    /** The squared distance between two values of a choice, in units of the spread. */
    private static final double OTHER_VALUE = 0.5;

    // The priors are normal. Lengths vary around their common mean, which grows with the number of axes.
    private static final double LENGTH_PER_ROOT_OF_AXES = 0.3;
    private static final double LENGTHS_VARIANCE = 0.6;
    private static final double ODDS_VARIANCE = 4;
    private static final double SHORTER_MEAN = 0.7;
    private static final double NOISE_MEAN = -8;
    private static final double NOISE_VARIANCE = 12;

    private final boolean[] listed;
    private final double[] weights;
    private final double share;
    private final double sharpness;
    final double noise;

    GpKernel(boolean[] listed, double[] settings, double spread) {
        this.listed = listed;
        int size = listed.length;
        weights = new double[size];
        Arrays.setAll(
                weights, i -> StrictMath.exp(-2 * settings[i]) * (listed[i] ? OTHER_VALUE : 1 / (spread * spread)));
        share = 1 / (1 + StrictMath.exp(-settings[size]));
        sharpness = StrictMath.exp(2 * settings[size + 1]);
        noise = StrictMath.exp(settings[size + 2]);
    }

    /** Returns settings with the given logarithms. */
    static double[] settings(int axes, double length, double odds, double shorter, double noise) {
        double[] settings = new double[axes + 3];
        Arrays.fill(settings, length);
        settings[axes] = odds;
        settings[axes + 1] = shorter;
        settings[axes + 2] = noise;
        return settings;
    }

    static double usualLogLength(int axes) {
        return StrictMath.log(LENGTH_PER_ROOT_OF_AXES * Math.sqrt(axes));
    }

    /** Returns the logarithm of the settings' prior density, and adds its gradient. */
    static double logPrior(double[] settings, double[] gradient) {
        int size = settings.length - 3;
        double mean = Arrays.stream(settings, 0, size).sum() / size;
        double off = mean - usualLogLength(size);
        double log = -off * off / 2;
        for (int i = 0; i < size; i++) {
            log += normal(settings, i, mean, LENGTHS_VARIANCE, gradient);
            gradient[i] -= off / size;
        }
        return log
                + normal(settings, size, 0, ODDS_VARIANCE, gradient)
                + normal(settings, size + 1, SHORTER_MEAN, 1, gradient)
                + normal(settings, size + 2, NOISE_MEAN, NOISE_VARIANCE, gradient);
    }

    private static double normal(double[] settings, int index, double mean, double variance, double[] gradient) {
        double off = settings[index] - mean;
        gradient[index] -= off / variance;
        return -off * off / (2 * variance);
    }

    private double squared(double[] a, double[] b, int axis) {
        double apart = a[axis] - b[axis];
        return weights[axis] * (listed[axis] ? (apart == 0 ? 0 : 1) : apart * apart);
    }

    double between(double[] a, double[] b) {
        double total = 0;
        double alone = 0;
        for (int i = 0; i < a.length; i++) {
            double squared = squared(a, b, i);
            total += squared;
            alone += 1 / (1 + sharpness * squared);
        }
        double r = ROOT_5 * Math.sqrt(total);
        return (1 - share) * (1 + r + r * r / 3) * StrictMath.exp(-r) + share * alone / a.length;
    }

    private double scaledDistance(double[] a, double[] b) {
        double total = 0;
        for (int i = 0; i < a.length; i++) {
            total += squared(a, b, i);
        }
        return ROOT_5 * Math.sqrt(total);
    }

    /** Adds a multiple of the gradient of {@link #between} with respect to the settings. */
    void addSettingsGradient(double[] a, double[] b, double factor, double[] gradient) {
        double r = scaledDistance(a, b);
        double decay = StrictMath.exp(-r);
        double joint = factor * (1 - share) * 5 / 3 * (1 + r) * decay;
        double single = factor * 2 * share * sharpness / a.length;
        double alone = 0;
        double shorter = 0;
        for (int i = 0; i < a.length; i++) {
            double squared = squared(a, b, i);
            double cauchy = 1 / (1 + sharpness * squared);
            double own = single * cauchy * cauchy * squared;
            alone += cauchy;
            shorter += own;
            gradient[i] += joint * squared + own;
        }
        gradient[a.length] += factor * share * (1 - share) * (alone / a.length - (1 + r + r * r / 3) * decay);
        gradient[a.length + 1] -= shorter;
    }

    /** Adds a multiple of the gradient of {@link #between} with respect to the first point. */
    void addPointGradient(double[] a, double[] b, double factor, double[] gradient) {
        double r = scaledDistance(a, b);
        double joint = factor * (1 - share) * 5 / 3 * (1 + r) * StrictMath.exp(-r);
        double single = factor * 2 * share * sharpness / a.length;
        for (int i = 0; i < a.length; i++) {
            if (!listed[i]) {
                double cauchy = 1 / (1 + sharpness * squared(a, b, i));
                gradient[i] -= (joint + single * cauchy * cauchy) * weights[i] * (a[i] - b[i]);
            }
        }
    }
}
