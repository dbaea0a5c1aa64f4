package dev.troupe.internal.tune.search;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.sampling.distribution.ZigguratSampler;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_DDRM;
import org.ejml.dense.row.NormOps_DDRM;
import org.ejml.dense.row.factory.DecompositionFactory_DDRM;
import org.ejml.interfaces.decomposition.EigenDecomposition_F64;

/**
 * One generation's distribution in Hansen's CMA-ES: a normal one over the numbers, and a chance for each value of each choice.
 * Steps that are too long for it are shortened, so it can learn from points that it did not draw. An update changes a copy.
 */
final class CmaDistribution {
    private static final int DRAWS_WITHIN_BOUNDS = 10;
    private static final double WIDEST = 0.5;
    private static final double NARROWEST = 1e-7;
    private static final double CHOICE_RATE = 0.25;

    final int population;
    private final Axes axes;
    /** The axes of the numbers, or the first if there is none, which keeps the matrices from being empty. */
    private final int[] numbers;

    private final double[][] chances;
    private final DMatrixRMaj mean;
    private final DMatrixRMaj covariance;
    private final DMatrixRMaj stepPath;
    private final DMatrixRMaj covariancePath;
    // The covariance's symmetric square root, and the inverse of that.
    private DMatrixRMaj root;
    private DMatrixRMaj inverseRoot;
    private double step;
    private int generations;

    CmaDistribution(Axes axes, double[] centre, double step, int population) {
        this.axes = axes;
        this.step = step;
        this.population = population;
        int[] found = IntStream.range(0, axes.size())
                .filter(axis -> !axes.isListed(axis))
                .toArray();
        numbers = found.length == 0 ? new int[1] : found;
        int n = numbers.length;
        mean = new DMatrixRMaj(
                Arrays.stream(numbers).mapToDouble(axis -> centre[axis]).toArray());
        covariance = CommonOps_DDRM.identity(n);
        root = covariance.copy();
        inverseRoot = root;
        stepPath = new DMatrixRMaj(n, 1);
        covariancePath = new DMatrixRMaj(n, 1);
        chances = new double[axes.size()][];
        Arrays.setAll(chances, axis -> {
            int count = axes.scale(axis) instanceof ParameterScale.Listed choice
                    ? choice.values().size()
                    : 0;
            return DoubleStream.generate(() -> 1.0 / count).limit(count).toArray();
        });
    }

    private CmaDistribution(CmaDistribution from) {
        population = from.population;
        axes = from.axes;
        numbers = from.numbers;
        chances = Arrays.stream(from.chances).map(double[]::clone).toArray(double[][]::new);
        mean = from.mean.copy();
        covariance = from.covariance.copy();
        stepPath = from.stepPath.copy();
        covariancePath = from.covariancePath.copy();
        root = from.root;
        inverseRoot = from.inverseRoot;
        step = from.step;
        generations = from.generations + 1;
    }

    /** Returns a position on every axis. */
    double[] sample(UniformRandomProvider random) {
        ZigguratSampler.NormalizedGaussian normal = ZigguratSampler.NormalizedGaussian.of(random);
        double[] point = new double[axes.size()];
        for (int draw = 0; draw < DRAWS_WITHIN_BOUNDS; draw++) {
            DMatrixRMaj offset =
                    times(root, new DMatrixRMaj(normal.samples(numbers.length).toArray()));
            for (int i = 0; i < numbers.length; i++) {
                point[numbers[i]] = mean.get(i) + step * offset.get(i);
            }
            if (Arrays.stream(point).allMatch(position -> position >= 0 && position <= 1)) {
                break;
            }
        }
        // However sure it is of a whole number or a choice, now and then it tries another.
        double doubt = 0.3 / axes.size();
        for (int axis = 0; axis < point.length; axis++) {
            boolean doubts = random.nextDouble() < doubt;
            if (axes.isListed(axis)) {
                point[axis] = doubts ? random.nextDouble() : drawn(chances[axis], random);
            } else if (doubts) {
                point[axis] +=
                        (random.nextBoolean() ? 1 : -1) * axes.scale(axis).width(point[axis]);
            }
        }
        return point;
    }

    private static double drawn(double[] chances, UniformRandomProvider random) {
        int index = 0;
        for (double left = random.nextDouble() - chances[0];
                left > 0 && index < chances.length - 1;
                left -= chances[index]) {
            index++;
        }
        return (index + 0.5) / chances.length;
    }

    /** Returns the next distribution after a generation whose trials were all alike. */
    CmaDistribution widened() {
        CmaDistribution next = new CmaDistribution(this);
        next.step = Math.min(1.5 * step, WIDEST / widest());
        return next;
    }

    /** Returns the next distribution, given a generation's points, the best first. */
    CmaDistribution updated(List<double[]> ranked) {
        double[] weights = IntStream.range(0, population / 2)
                .mapToDouble(i -> StrictMath.log((population + 1) / 2.0 / (i + 1)))
                .toArray();
        double total = Arrays.stream(weights).sum();
        Arrays.setAll(weights, i -> weights[i] / total);
        CmaDistribution next = new CmaDistribution(this);
        next.learnChoices(ranked, weights);
        next.learnNumbers(ranked.stream().map(this::stepTo).toList(), weights);
        return next;
    }

    private DMatrixRMaj stepTo(double[] point) {
        int n = numbers.length;
        DMatrixRMaj offset = new DMatrixRMaj(n, 1);
        for (int i = 0; i < n; i++) {
            offset.set(i, Double.isNaN(point[numbers[i]]) ? 0 : (point[numbers[i]] - mean.get(i)) / step);
        }
        double longest = Math.sqrt(n) + 2.0 * n / (n + 2);
        CommonOps_DDRM.scale(Math.min(1, longest / NormOps_DDRM.normF(times(inverseRoot, offset))), offset);
        return offset;
    }

    private void learnChoices(List<double[]> ranked, double[] weights) {
        for (int axis = 0; axis < chances.length; axis++) {
            for (int i = weights.length - 1; i >= 0; i--) {
                if (axes.scale(axis) instanceof ParameterScale.Listed choice && !Double.isNaN(ranked.get(i)[axis])) {
                    double rate = CHOICE_RATE * weights[i];
                    double[] own = chances[axis];
                    Arrays.setAll(own, value -> (1 - rate) * own[value]);
                    own[choice.index(ranked.get(i)[axis])] += rate;
                }
            }
        }
    }

    /** Takes all steps, the best first. The rates are the usual ones. */
    private void learnNumbers(List<DMatrixRMaj> steps, double[] weights) {
        double n = numbers.length;
        double parents =
                1 / Arrays.stream(weights).map(weight -> weight * weight).sum();
        double stepRate = (parents + 2) / (n + parents + 5);
        double pathRate = (4 + parents / n) / (n + 4 + 2 * parents / n);
        double rankOne = 2 / ((n + 1.3) * (n + 1.3) + parents);
        double rankMany = Math.min(0.9 - rankOne, 2 * (parents - 1.75 + 1 / parents) / ((n + 2) * (n + 2) + parents));
        double damping = 1 + stepRate + 2 * Math.max(0, Math.sqrt((parents - 1) / (n + 1)) - 1);
        double usualLength = Math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));

        DMatrixRMaj shift = new DMatrixRMaj(numbers.length, 1);
        for (int i = 0; i < weights.length; i++) {
            CommonOps_DDRM.addEquals(shift, weights[i], steps.get(i));
        }
        CommonOps_DDRM.addEquals(mean, step, shift);
        CommonOps_DDRM.scale(1 - stepRate, stepPath);
        CommonOps_DDRM.addEquals(stepPath, Math.sqrt(stepRate * (2 - stepRate) * parents), times(inverseRoot, shift));
        double length = NormOps_DDRM.normF(stepPath) / usualLength;
        boolean steady = length / Math.sqrt(1 - StrictMath.pow(1 - stepRate, 2.0 * generations)) < 1.4 + 2 / (n + 1);
        CommonOps_DDRM.scale(1 - pathRate, covariancePath);
        CommonOps_DDRM.addEquals(covariancePath, steady ? Math.sqrt(pathRate * (2 - pathRate) * parents) : 0, shift);

        CommonOps_DDRM.scale(1 - rankOne - rankMany + (steady ? 0 : rankOne * pathRate * (2 - pathRate)), covariance);
        CommonOps_DDRM.multAddTransB(rankOne, covariancePath, covariancePath, covariance);
        for (int i = 0; i < weights.length; i++) {
            CommonOps_DDRM.multAddTransB(rankMany * weights[i], steps.get(i), steps.get(i), covariance);
        }
        // The worst steps narrow it, by no more than keeps it positive.
        double against = Math.min(rankMany + rankOne, (1 - rankOne - rankMany) / n);
        CommonOps_DDRM.addEquals(covariance, against, times(root, root));
        for (int i = 0; i < weights.length; i++) {
            DMatrixRMaj bad = steps.get(steps.size() - 1 - i);
            double size = NormOps_DDRM.normF(times(inverseRoot, bad));
            CommonOps_DDRM.multAddTransB(
                    size < 1e-9 ? 0 : -against * weights[i] * n / (size * size), bad, bad, covariance);
        }
        step = Math.min(step * StrictMath.exp(Math.min(1, stepRate / damping * (length - 1))), WIDEST / widest());
        decompose();
    }

    private void decompose() {
        int n = numbers.length;
        EigenDecomposition_F64<DMatrixRMaj> eigen = DecompositionFactory_DDRM.eig(n, true, true);
        if (!eigen.decompose(covariance.copy())) {
            return;
        }
        root = new DMatrixRMaj(n, n);
        inverseRoot = new DMatrixRMaj(n, n);
        double least = NARROWEST * widest();
        for (int i = 0; i < n; i++) {
            DMatrixRMaj direction = requireNonNull(eigen.getEigenVector(i));
            double length = Math.sqrt(Math.max(least * least, eigen.getEigenvalue(i).real));
            CommonOps_DDRM.multAddTransB(length, direction, direction, root);
            CommonOps_DDRM.multAddTransB(1 / length, direction, direction, inverseRoot);
        }
    }

    private double widest() {
        return Math.sqrt(IntStream.range(0, numbers.length)
                .mapToDouble(i -> covariance.get(i, i))
                .max()
                .orElseThrow());
    }

    boolean hasConverged() {
        return step * widest() < NARROWEST;
    }

    private static DMatrixRMaj times(DMatrixRMaj left, DMatrixRMaj right) {
        return CommonOps_DDRM.mult(left, right, null);
    }
}
