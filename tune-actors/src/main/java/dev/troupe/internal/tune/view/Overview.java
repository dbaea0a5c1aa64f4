package dev.troupe.internal.tune.view;

import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * An experiment at one moment. Immutable, so that another thread can draw it.
 *
 * @param planned how many trials there will be in all
 * @param waiting how many trials wait for resources, those too that have no parameters yet and so are not listed
 * @param elapsedMs the time that the experiment has run, over all its runs
 * @param trials oldest first
 */
public record Overview(
        String name,
        Space space,
        String metric,
        boolean maximize,
        int planned,
        int waiting,
        long elapsedMs,
        List<Row> trials) {
    public enum State {
        PENDING,
        RUNNING,
        PAUSED,
        COMPLETED,
        STOPPED,
        FAILED
    }

    /**
     * One trial.
     *
     * @param metrics the last value of each metric
     * @param reports one for each iteration, in order
     * @param error the last failure: a line that says what happened, perhaps with a stack below it
     */
    public record Row(
            String id,
            State state,
            Params params,
            Map<String, Double> metrics,
            List<Report> reports,
            int failures,
            @Nullable String error) {}

    /**
     * One iteration of a trial.
     *
     * @param iteration from 1
     * @param params what the trial ran with then, as a scheduler may change it
     * @param atMs when it was reported, since 1970
     * @param tookMs how long the iteration took
     * @param checkpoint the name of its checkpoint in the trial's folder, which may have been removed since
     */
    public record Report(
            int iteration,
            Params params,
            Map<String, Double> metrics,
            long atMs,
            long tookMs,
            String node,
            @Nullable String checkpoint) {}

    /** Returns the first of the {@link #contenders} in the {@link #ranking}, the oldest of equals. */
    public Optional<Row> best() {
        return trials.stream().filter(contenders()).min(ranking());
    }

    /** Tells which trials may be best. One that was cut short says little of how it would have ended. */
    Predicate<Row> contenders() {
        boolean anyCompleted = trials.stream().anyMatch(row -> row.state() == State.COMPLETED);
        return row -> isScored(row) && (!anyCompleted || row.state() == State.COMPLETED);
    }

    /** Orders completed trials by their last values, then the others, and last those without a score. */
    Comparator<Row> ranking() {
        return Comparator.<Row, Boolean>comparing(row -> !isScored(row))
                .thenComparing(row -> row.state() != State.COMPLETED)
                .thenComparingDouble(this::loss);
    }

    /** A trial that a scheduler has just given other parameters has no score for those. */
    boolean isScored(Row row) {
        return row.state() != State.FAILED
                && !Double.isNaN(loss(row))
                && (row.reports().isEmpty() || row.reports().getLast().params().equals(row.params()));
    }

    /** Returns the trial's last value of the metric, negated if it is maximized; NaN if it has none. */
    public double loss(Row row) {
        double value = row.metrics().getOrDefault(metric, Double.NaN);
        return maximize ? -value : value;
    }
}
