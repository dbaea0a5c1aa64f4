package dev.troupe.internal.tune.search;

import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_DDRM;
import org.ejml.dense.row.decomposition.TriangularSolver_DDRM;
import org.ejml.dense.row.decomposition.chol.CholeskyDecompositionInner_DDRM;

/** What is believed of a function, given its values at some points. Its level and its variance are the likeliest ones. */
final class GaussianProcess {
    private static final int FITTING_ROUNDS = 22;
    private static final Memo<Fitted> FITTED = new Memo<>();

    /** Points with no axis missing, and the ways to see the values at them. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed, or compared with equals.
    record Data(boolean[] listed, double[][] points, List<Warps.Warped> views) {
        /** Returns the side of a cube in which uniform points would lie as far apart. */
        double spread() {
            double variances = 0;
            int numbers = 0;
            for (int i = 0; i < listed.length; i++) {
                int axis = i;
                if (!listed[axis]) {
                    double mean = Arrays.stream(points)
                                    .mapToDouble(point -> point[axis])
                                    .sum()
                            / points.length;
                    variances += Arrays.stream(points)
                            .mapToDouble(point -> (point[axis] - mean) * (point[axis] - mean))
                            .sum();
                    numbers++;
                }
            }
            return Math.max(1e-9, Math.sqrt(12 * variances / points.length / Math.max(1, numbers)));
        }

        private boolean isSame(Data other) {
            return Arrays.equals(listed, other.listed)
                    && Arrays.deepEquals(points, other.points)
                    && views.size() == other.views.size()
                    && Arrays.equals(
                            views.getFirst().values(), other.views.getFirst().values());
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never changed, or compared with equals.
    private record Fitted(Data data, double[] settings) {}

    /** The belief at one point. {@code whitened} has its covariances with the known points, divided by their Cholesky factor. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed, or compared with equals.
    record Belief(double[] point, double mean, double deviation, double[] whitened) {}

    private final GpKernel kernel;
    private final double[][] points;
    private final double[] lower;
    private double[] values = {};
    private double[] coefficients = {};
    private double level;
    private double variance;
    private double logLikelihood = Double.NEGATIVE_INFINITY;

    /** Takes the view of the values under which they are likeliest. */
    private GaussianProcess(GpKernel kernel, double[][] points, List<Warps.Warped> views) {
        this.kernel = kernel;
        this.points = points;
        int n = points.length;
        lower = factor(kernel, points);
        double logRootOfDeterminant = 0;
        for (int i = 0; i < n; i++) {
            logRootOfDeterminant += StrictMath.log(lower[i * n + i]);
        }
        double[] ones = new double[n];
        Arrays.fill(ones, 1);
        TriangularSolver_DDRM.solveL(lower, ones, n);
        for (Warps.Warped view : views) {
            double[] rest = view.values().clone();
            TriangularSolver_DDRM.solveL(lower, rest, n);
            double mean = dot(ones, rest) / dot(ones, ones);
            Arrays.setAll(rest, i -> rest[i] - mean * ones[i]);
            double size = Math.max(1e-12, dot(rest, rest) / n);
            double log = view.logJacobian() - logRootOfDeterminant - n * StrictMath.log(size) / 2;
            if (log > logLikelihood) {
                logLikelihood = log;
                values = view.values();
                coefficients = rest;
                level = mean;
                variance = size;
            }
        }
        TriangularSolver_DDRM.solveTranL(lower, coefficients, n);
    }

    static GaussianProcess of(Data data, double[] settings) {
        return new GaussianProcess(new GpKernel(data.listed, settings, data.spread()), data.points, data.views);
    }

    private static double[] factor(GpKernel kernel, double[][] points) {
        int n = points.length;
        for (double noise = kernel.noise; noise < 1e3; noise *= 100) {
            DMatrixRMaj matrix = new DMatrixRMaj(n, n);
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < i; j++) {
                    matrix.data[i * n + j] = kernel.between(points[i], points[j]);
                    matrix.data[j * n + i] = matrix.data[i * n + j];
                }
                matrix.data[i * n + i] = 1 + noise;
            }
            if (new CholeskyDecompositionInner_DDRM(true).decompose(matrix)) {
                return matrix.data;
            }
        }
        throw new IllegalStateException("the covariances of " + n + " trials are not numbers");
    }

    /** Returns the most probable settings of the kernel. */
    static double[] fit(Data data) {
        return FITTED.find(each -> each.data.isSame(data))
                .orElseGet(() -> FITTED.add(new Fitted(data, climb(data))))
                .settings;
    }

    private static double[] climb(Data data) {
        int axes = data.listed.length;
        double spread = data.spread();
        double length = GpKernel.usualLogLength(axes);
        Rprop.Slope posterior = (settings, gradient) -> {
            GaussianProcess process =
                    new GaussianProcess(new GpKernel(data.listed, settings, spread), data.points, data.views);
            process.addLikelihoodGradient(gradient);
            return process.logLikelihood + GpKernel.logPrior(settings, gradient);
        };
        // A smooth function, a noisy one, and one with ripples along each axis: no climb leads from one to another.
        double[] start = Stream.of(
                        GpKernel.settings(axes, length, 0, 0.7, -8),
                        GpKernel.settings(axes, length, 0, 0.7, -2.5),
                        GpKernel.settings(axes, length, 2, 1.5, -6),
                        GpKernel.settings(axes, length, 1, 2.7, -6))
                .map(each -> Map.entry(
                        each, of(data, each).logLikelihood + GpKernel.logPrior(each, new double[each.length])))
                .max(Map.Entry.comparingByValue())
                .orElseThrow()
                .getKey();
        return Rprop.climb(
                posterior,
                start,
                GpKernel.settings(axes, -4, -7, -2, -20),
                GpKernel.settings(axes, 4, 7, 4, 1),
                0.04,
                FITTING_ROUNDS);
    }

    private void addLikelihoodGradient(double[] gradient) {
        int n = points.length;
        DMatrixRMaj root = DMatrixRMaj.wrap(n, n, lower.clone());
        TriangularSolver_DDRM.invertLower(root.data, n);
        DMatrixRMaj inverse = CommonOps_DDRM.multTransA(root, root, null);
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < i; j++) {
                kernel.addSettingsGradient(
                        points[i],
                        points[j],
                        coefficients[i] * coefficients[j] / variance - inverse.data[i * n + j],
                        gradient);
            }
            gradient[gradient.length - 1] +=
                    kernel.noise * (coefficients[i] * coefficients[i] / variance - inverse.data[i * n + i]) / 2;
        }
    }

    /** Returns the belief if the trials that run at these points end half a deviation worse than is expected. */
    GaussianProcess expecting(List<double[]> running) {
        if (running.isEmpty()) {
            return this;
        }
        double[][] all = Stream.concat(Arrays.stream(points), running.stream()).toArray(double[][]::new);
        double[] expected = DoubleStream.concat(
                        Arrays.stream(values),
                        running.stream().map(this::at).mapToDouble(each -> each.mean + each.deviation / 2))
                .toArray();
        return new GaussianProcess(kernel, all, List.of(new Warps.Warped(expected, 0)));
    }

    /** Returns the distance from the least value that it was given to the greatest. */
    double range() {
        DoubleSummaryStatistics all = Arrays.stream(values).summaryStatistics();
        return all.getMax() - all.getMin();
    }

    double meanAt(double[] point) {
        return level + dot(covariances(point), coefficients);
    }

    Belief at(double[] point) {
        double[] covariances = covariances(point);
        double mean = level + dot(covariances, coefficients);
        TriangularSolver_DDRM.solveL(lower, covariances, points.length);
        return new Belief(
                point, mean, Math.sqrt(variance * Math.max(1e-12, 1 - dot(covariances, covariances))), covariances);
    }

    /** Adds the gradient at a point of a function of the belief, given its derivatives by the mean and by the deviation. */
    void addGradient(Belief belief, double byMean, double byDeviation, double[] gradient) {
        double[] solved = belief.whitened.clone();
        TriangularSolver_DDRM.solveTranL(lower, solved, points.length);
        for (int i = 0; i < points.length; i++) {
            kernel.addPointGradient(
                    belief.point,
                    points[i],
                    byMean * coefficients[i] - byDeviation * variance / belief.deviation * solved[i],
                    gradient);
        }
    }

    private double[] covariances(double[] point) {
        double[] covariances = new double[points.length];
        for (int i = 0; i < covariances.length; i++) {
            covariances[i] = kernel.between(point, points[i]);
        }
        return covariances;
    }

    private static double dot(double[] a, double[] b) {
        double sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[i] * b[i];
        }
        return sum;
    }
}
