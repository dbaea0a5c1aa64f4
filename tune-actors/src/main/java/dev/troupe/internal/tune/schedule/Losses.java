package dev.troupe.internal.tune.schedule;

import java.util.Arrays;

/** The numbers that trials had at one iteration, in order. */
final class Losses {
    private double[] sorted = new double[4];
    private int size;

    /** NaN is left out, so that it does not lower the bar for others. */
    void add(double loss) {
        if (Double.isNaN(loss)) {
            return;
        }
        if (size == sorted.length) {
            sorted = Arrays.copyOf(sorted, 2 * size);
        }
        int found = Arrays.binarySearch(sorted, 0, size, loss);
        int place = found < 0 ? -found - 1 : found;
        System.arraycopy(sorted, place, sorted, place + 1, size - place);
        sorted[place] = loss;
        size++;
    }

    int size() {
        return size;
    }

    /** Returns whether a loss is worse than the interpolated quantile {@code 1 / divisor}. NaN is worse than any number. */
    boolean rejects(double loss, int divisor) {
        if (size == 0) {
            return false;
        }
        int below = (size - 1) / divisor;
        double beyond = (double) ((size - 1) % divisor) / divisor;
        double cutoff = sorted[below];
        if (beyond > 0 && Double.isFinite(cutoff)) {
            cutoff += beyond * (sorted[below + 1] - cutoff);
        }
        return Double.isNaN(loss) || loss > cutoff;
    }
}
