package dev.troupe.internal.tune.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.apache.commons.statistics.distribution.TruncatedNormalDistribution;

/**
 * A density over points: a weighted mixture of one kernel for each point seen, and the space's own distribution. A kernel
 * spans all axes, which is what keeps parameters that work together together. On an axis that its point lacks, it is flat.
 */
final class Parzen {
    private static final NormalDistribution STANDARD = NormalDistribution.of(0, 1);
    private static final double LOG_PEAK = STANDARD.logDensity(0);

    private final Axes axes;
    private final double[] bandwidths;
    private final List<Kernel> kernels = new ArrayList<>();
    private double totalWeight;

    /**
     * @param bandwidths for a number the kernels' deviation, and for a choice the chance that it is drawn anew
     * @param priorWeight the weight of the space's own distribution
     */
    Parzen(Axes axes, double[] bandwidths, double priorWeight) {
        this.axes = axes;
        this.bandwidths = bandwidths;
        double[] nowhere = new double[axes.size()];
        Arrays.fill(nowhere, Double.NaN);
        add(nowhere, priorWeight);
    }

    void add(double[] centre, double weight) {
        kernels.add(new Kernel(centre, weight));
        totalWeight += weight;
    }

    double[] sample(UniformRandomProvider random) {
        double left = random.nextDouble() * totalWeight;
        for (Kernel kernel : kernels) {
            left -= kernel.weight;
            if (left < 0) {
                return kernel.sample(random);
            }
        }
        return kernels.getLast().sample(random);
    }

    double logDensity(double[] point) {
        // Sums relative to the largest term so far, since with many axes the terms themselves leave the range of a
        // double.
        double largest = Double.NEGATIVE_INFINITY;
        double sum = 0;
        for (Kernel kernel : kernels) {
            double term = kernel.logWeightedDensity(point);
            if (term > largest) {
                sum = sum * Math.exp(largest - term) + 1;
                largest = term;
            } else {
                sum += Math.exp(term - largest);
            }
        }
        return largest + Math.log(sum / totalWeight);
    }

    private final class Kernel {
        private final double[] centre;
        private final double weight;
        private final double logWeight;
        private final double[] logPeaks;
        /** For a number its deviation; for a choice, how far the logarithm of the density falls at the other values. */
        private final double[] spreads;

        Kernel(double[] centre, double weight) {
            this.centre = centre;
            this.weight = weight;
            logWeight = Math.log(weight);
            logPeaks = new double[centre.length];
            spreads = new double[centre.length];
            for (int i = 0; i < centre.length; i++) {
                if (Double.isNaN(centre[i])) {
                    continue;
                }
                if (axes.scale(i) instanceof ParameterScale.Listed choice) {
                    logPeaks[i] = Math.log(bandwidths[i]
                            + (1 - bandwidths[i]) * choice.values().size());
                    spreads[i] = logPeaks[i] - Math.log(bandwidths[i]);
                } else {
                    // However well the good trials agree on a whole number, its neighbours stay within reach.
                    spreads[i] = Math.max(bandwidths[i], axes.scale(i).width(centre[i]) / 2);
                    double inside = STANDARD.probability(-centre[i] / spreads[i], (1 - centre[i]) / spreads[i]);
                    logPeaks[i] = LOG_PEAK - Math.log(spreads[i] * inside);
                }
            }
        }

        double[] sample(UniformRandomProvider random) {
            return axes.point(i -> {
                ParameterScale scale = axes.scale(i);
                double position = sample(i, random);
                return scale.width(position) == 0 ? position : scale.position(scale.value(position));
            });
        }

        private double sample(int axis, UniformRandomProvider random) {
            if (Double.isNaN(centre[axis])) {
                return random.nextDouble();
            }
            if (axes.scale(axis) instanceof ParameterScale.Listed) {
                return random.nextDouble() < bandwidths[axis] ? random.nextDouble() : centre[axis];
            }
            return TruncatedNormalDistribution.of(centre[axis], spreads[axis], 0, 1)
                    .createSampler(random)
                    .sample();
        }

        double logWeightedDensity(double[] point) {
            double log = logWeight;
            for (int i = 0; i < point.length; i++) {
                double distance = point[i] - centre[i];
                if (Double.isNaN(distance)) {
                    continue;
                }
                if (axes.scale(i) instanceof ParameterScale.Listed) {
                    log += logPeaks[i] - (distance == 0 ? 0 : spreads[i]);
                } else {
                    double score = distance / spreads[i];
                    log += logPeaks[i] - score * score / 2;
                }
            }
            return log;
        }
    }
}
