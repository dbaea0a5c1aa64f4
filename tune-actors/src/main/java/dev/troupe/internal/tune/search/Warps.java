package dev.troupe.internal.tune.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rising functions that make reported values fit for a Gaussian process. */
final class Warps {
    /** Values as a model may see them, with the logarithm of the warp's Jacobian, which makes likelihoods comparable. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed, or compared with equals.
    record Warped(double[] values, double logJacobian) {}

    /** Where a logarithm bends, in distances from the least value to the median. */
    private static final double[] BENDS = {3, 0.5, 0.1};

    private Warps() {}

    /** Returns the ways to see a sole objective: as it is, and through logarithms. */
    static List<Warped> ofSoleObjective(double[] losses) {
        double[] values = Arrays.stream(scaled(losses))
                .map(value -> Math.min(value, 1000))
                .toArray();
        List<Warped> all = new ArrayList<>(List.of(new Warped(values, 0)));
        for (double bend : BENDS) {
            double[] logs = Arrays.stream(values)
                    .map(value -> StrictMath.log(value + bend))
                    .toArray();
            all.add(new Warped(logs, -Arrays.stream(logs).sum()));
        }
        return all;
    }

    /** Keeps distances as they are, as a front and a variance need, and only draws in outliers. */
    static List<Warped> withoutOutliers(double[] losses) {
        double[] values = scaled(losses);
        double[] sorted = Arrays.stream(values).sorted().toArray();
        double fence =
                3 * Math.max(1, Math.min(sorted[sorted.length * 9 / 10], sorted[Math.max(0, sorted.length - 2)]));
        Arrays.setAll(
                values,
                i -> values[i] < fence ? values[i] / fence : 1 + StrictMath.log(Math.min(values[i] / fence, 100)) / 3);
        return List.of(new Warped(values, 0));
    }

    /** Keeps zero, and so the limit, where it is. An unknown excess counts as a clear one. */
    static List<Warped> ofConstraint(double[] excesses) {
        double unit = typicalSize(excesses);
        return List.of(new Warped(
                Arrays.stream(excesses)
                        .map(excess -> Double.isNaN(excess) ? 1 : Math.clamp(excess / unit, -1e4, 1e4))
                        .map(excess -> Math.copySign(
                                StrictMath.log(Math.abs(excess) / 3 + Math.sqrt(excess * excess / 9 + 1)), excess))
                        .toArray(),
                0));
    }

    /** Returns the median size of the values that are finite and not zero, or else one. */
    static double typicalSize(double[] values) {
        double[] sizes = Arrays.stream(values)
                .map(Math::abs)
                .filter(size -> size > 0 && Double.isFinite(size))
                .sorted()
                .toArray();
        return sizes.length == 0 ? 1 : sizes[sizes.length / 2];
    }

    /** Puts the least value at zero and the median at one. A failure is as bad as the worst value, and worse if all are equal. */
    private static double[] scaled(double[] losses) {
        double least = Arrays.stream(losses).filter(Double::isFinite).min().orElse(0);
        double most = Arrays.stream(losses).filter(Double::isFinite).max().orElse(0);
        double failed = most > least ? most / 2 - least / 2 : 1;
        double[] above = Arrays.stream(losses)
                .map(loss -> loss < Double.POSITIVE_INFINITY ? Math.max(loss, least) / 2 - least / 2 : failed)
                .toArray();
        double unit = typicalSize(above);
        return Arrays.stream(above).map(value -> value / unit).toArray();
    }
}
