package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a job has done, for people to look at. A job tells the ledger what is new: its spans are added to the earlier
 * ones, each experiment replaces the one with its number, and faults and output replace the earlier ones unless they
 * are empty. Times are on the job's own clock.
 *
 * @param name its program, or the file that submitted its first task
 * @param origin null if the cluster started it, or if it was stored without one
 * @param exitCode that of the command whose job it is, if that was known before the job ended
 * @param output the last of what its workers have printed
 */
public record JobHistory(
        String name,
        @Nullable JobOrigin origin,
        @Nullable Integer exitCode,
        long startedMs,
        Counts counts,
        List<Span> spans,
        List<Fault> faults,
        String output,
        List<Experiment> experiments) {

    /**
     * Tasks and calls. All but {@code running} and {@code blocked} only grow.
     *
     * @param cancelled those that were given up, by a cancellation or by the end of their job
     * @param runs the attempts that a worker has reported on, which the two times are the sums of
     */
    public record Counts(
            long submitted,
            long succeeded,
            long failed,
            long cancelled,
            long retried,
            long running,
            long blocked,
            long runs,
            long queuedMs,
            long runMicros) {
        public static final Counts NONE = new Counts(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

        public long pending() {
            return Math.max(0, submitted - succeeded - failed - cancelled - running - blocked);
        }

        public Counts plus(Counts other, int sign) {
            return new Counts(
                    submitted + sign * other.submitted,
                    succeeded + sign * other.succeeded,
                    failed + sign * other.failed,
                    cancelled + sign * other.cancelled,
                    retried + sign * other.retried,
                    running + sign * other.running,
                    blocked + sign * other.blocked,
                    runs + sign * other.runs,
                    queuedMs + sign * other.queuedMs,
                    runMicros + sign * other.runMicros);
        }

        /** Returns the counts once the job has ended, which cancels all that was unfinished. */
        public Counts atRest() {
            return new Counts(
                    submitted,
                    succeeded,
                    failed,
                    Math.max(cancelled, submitted - succeeded - failed),
                    retried,
                    0,
                    0,
                    runs,
                    queuedMs,
                    runMicros);
        }
    }

    /**
     * One attempt, timed by its worker.
     *
     * @param lease null if others may have run on its lease at the same time
     * @param heardMs when the job heard that it had ended
     */
    public record Span(
            RefId task, String name, String node, @Nullable LeaseId lease, long heardMs, long micros, boolean failed) {}

    /** A task that has failed for good. */
    public record Fault(RefId task, String name, long atMs, String message, String stack) {}

    /**
     * A search.
     *
     * @param planned zero if there is no limit
     * @param states how many of all its trials are in each state
     * @param objectives the metrics of all objectives, of which {@code metric} is the first
     * @param trials the best, the front, and the newest
     */
    public record Experiment(
            long number,
            String name,
            boolean over,
            String metric,
            boolean maximize,
            List<String> objectives,
            int planned,
            long elapsedMs,
            Map<String, Integer> states,
            @Nullable String best,
            List<Trial> trials) {
        /** A history in the journal may be from before there were several objectives. */
        public Experiment {
            objectives = Objects.requireNonNullElse(objectives, List.of(metric));
        }

        int weight() {
            return 512 + 2048 * trials.size();
        }
    }

    /** One trial, with its score in each objective, and a sample of its metric's values that includes the last. */
    public record Trial(
            String id,
            String state,
            int iterations,
            Map<String, String> params,
            @Nullable String error,
            List<Double> scores,
            boolean feasible,
            boolean front,
            List<Point> curve) {
        /** A history in the journal may be from before there were scores and constraints. */
        public Trial {
            if (Objects.isNull(scores)) {
                scores = List.of(curve.isEmpty() ? Double.NaN : curve.getLast().value());
                feasible = true;
            }
        }
    }

    public record Point(int iteration, double value) {}

    long weight() {
        return 256
                + (origin == null ? 0 : origin.command().length())
                + 128L * spans.size()
                + output.length()
                + faults.stream()
                        .mapToLong(fault -> 256 + fault.message.length() + fault.stack.length())
                        .sum()
                + experiments.stream().mapToLong(Experiment::weight).sum();
    }
}
