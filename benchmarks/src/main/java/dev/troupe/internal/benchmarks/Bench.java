package dev.troupe.internal.benchmarks;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.DoubleStream;

/** Measures workloads, and prints one JSON line for each figure. */
record Bench(double seconds, int repeats, Consumer<String> output, LongSupplier nanoClock) {
    private static final MathContext FOUR_DIGITS = new MathContext(4);

    /** Prints the samples and their median. */
    void report(String workload, double[] samples, String unit) {
        List<BigDecimal> rounded = DoubleStream.of(samples)
                .mapToObj(sample -> new BigDecimal(sample, FOUR_DIGITS))
                .toList();
        List<BigDecimal> sorted = rounded.stream().sorted().toList();
        BigDecimal median = sorted.get((sorted.size() - 1) / 2)
                .add(sorted.get(sorted.size() / 2))
                .divide(BigDecimal.TWO);
        output.accept("{\"system\": \"troupe\", \"workload\": \"%s\", \"value\": %s, \"unit\": \"%s\", \"samples\": %s}"
                .formatted(
                        workload,
                        json(median),
                        unit,
                        rounded.stream().map(Bench::json).toList()));
    }

    void rate(String workload, Runnable step) {
        rate(workload, step, 1, "ops/s");
    }

    /** Repeats the step in windows of {@link #seconds}. The first window is a warm-up. */
    void rate(String workload, Runnable step, double perStep, String unit) {
        stepsPerSecond(step);
        report(workload, sample(() -> stepsPerSecond(step) * perStep), unit);
    }

    /** Times whole runs of the step, after one as a warm-up. */
    void duration(String workload, Runnable step) {
        step.run();
        report(workload, sample(() -> timed(step)), "s");
    }

    void report(String workload, double value, String unit) {
        report(workload, new double[] {value}, unit);
    }

    double timed(Runnable step) {
        long start = nanoClock.getAsLong();
        step.run();
        return (nanoClock.getAsLong() - start) / 1e9;
    }

    static void check(boolean right, String what) {
        if (!right) {
            throw new IllegalStateException(what + " gave a wrong result");
        }
    }

    double[] sample(java.util.function.DoubleSupplier measurement) {
        return DoubleStream.generate(measurement).limit(repeats).toArray();
    }

    double stepsPerSecond(Runnable step) {
        long steps = 0;
        long start = nanoClock.getAsLong();
        double elapsed;
        do {
            step.run();
            steps++;
            elapsed = (nanoClock.getAsLong() - start) / 1e9;
        } while (elapsed < seconds);
        return steps / elapsed;
    }

    private static String json(BigDecimal number) {
        BigDecimal plain = number.stripTrailingZeros();
        return plain.setScale(Math.max(1, plain.scale())).toPlainString();
    }
}
