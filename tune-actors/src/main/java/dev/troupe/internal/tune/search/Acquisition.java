package dev.troupe.internal.tune.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.jspecify.annotations.Nullable;

/**
 * What a point promises: the logarithm of its expected improvement, times its chance to meet the constraints. With several
 * objectives the improvement is that on the member of the front which is hardest to get past.
 */
final class Acquisition {
    private static final NormalDistribution STANDARD = NormalDistribution.of(0, 1);
    /** Below this score the normal distribution is taken from its asymptote, as it would underflow. */
    private static final double FAR = -25;

    private final List<GaussianProcess> objectives;
    private final List<GaussianProcess> constraints;
    private final List<double[]> front;
    private final double[] units;

    /** Takes the feasible points to improve on. With none, all that counts is to be feasible. */
    Acquisition(List<GaussianProcess> objectives, List<GaussianProcess> constraints, List<double[]> rivals) {
        this.objectives = objectives;
        this.constraints = constraints;
        // The beliefs stand for the reported values, of which the best owe something to noise.
        front = Pareto.front(
                rivals.stream()
                        .map(point -> objectives.stream()
                                .mapToDouble(each -> each.meanAt(point))
                                .toArray())
                        .toList(),
                each -> each);
        units = new double[objectives.size()];
        Arrays.setAll(units, k -> {
            DoubleSummaryStatistics values =
                    front.stream().mapToDouble(each -> each[k]).summaryStatistics();
            return Math.max(
                    1e-9,
                    Math.max(
                            values.getMax() - values.getMin(), objectives.get(k).range() / 10));
        });
    }

    /** Returns the promise, and adds its gradient if that is wanted. */
    double at(double[] point, double @Nullable [] gradient) {
        double log = front.isEmpty() ? 0 : logImprovement(point, gradient);
        for (GaussianProcess constraint : constraints) {
            GaussianProcess.Belief belief = constraint.at(point);
            double z = -belief.mean() / belief.deviation();
            double logChance = z < FAR
                    ? STANDARD.logDensity(z) - StrictMath.log(-z)
                    : StrictMath.log(STANDARD.cumulativeProbability(z));
            log += logChance;
            if (gradient != null) {
                double byMean = -StrictMath.exp(STANDARD.logDensity(z) - logChance) / belief.deviation();
                constraint.addGradient(belief, byMean, byMean * z, gradient);
            }
        }
        return log;
    }

    private double logImprovement(double[] point, double @Nullable [] gradient) {
        List<GaussianProcess.Belief> beliefs = new ArrayList<>();
        objectives.forEach(each -> beliefs.add(each.at(point)));
        double[] rival = hardestToPass(beliefs);
        int best = 0;
        double highest = Double.NEGATIVE_INFINITY;
        for (int k = 0; k < units.length; k++) {
            double deviation = beliefs.get(k).deviation();
            double log = StrictMath.log(deviation / units[k])
                    + logGain((rival[k] - beliefs.get(k).mean()) / deviation);
            if (log > highest) {
                highest = log;
                best = k;
            }
        }
        if (gradient != null) {
            GaussianProcess.Belief belief = beliefs.get(best);
            double z = (rival[best] - belief.mean()) / belief.deviation();
            double slope = z < FAR ? -z - 2 / z : STANDARD.cumulativeProbability(z) / StrictMath.exp(logGain(z));
            objectives
                    .get(best)
                    .addGradient(belief, -slope / belief.deviation(), (1 - slope * z) / belief.deviation(), gradient);
        }
        return highest;
    }

    private double[] hardestToPass(List<GaussianProcess.Belief> beliefs) {
        double[] hardest = front.getFirst();
        double least = Double.POSITIVE_INFINITY;
        for (double[] rival : front) {
            double lead = Double.NEGATIVE_INFINITY;
            for (int k = 0; k < units.length; k++) {
                lead = Math.max(
                        lead, (rival[k] - beliefs.get(k).mean() + beliefs.get(k).deviation()) / units[k]);
            }
            if (lead < least) {
                least = lead;
                hardest = rival;
            }
        }
        return hardest;
    }

    /** Returns the logarithm of how far a standard normal number is expected to fall below z. */
    private static double logGain(double z) {
        return z < FAR
                ? STANDARD.logDensity(z) - StrictMath.log(z * z + 3)
                : StrictMath.log(STANDARD.density(z) + z * STANDARD.cumulativeProbability(z));
    }
}
