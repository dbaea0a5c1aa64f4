package dev.troupe.internal.tune.view;

import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.search.Importance;
import dev.troupe.internal.tune.search.Pareto;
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
        String name, Space space, Goal goal, int planned, int waiting, long elapsedMs, List<Row> trials) {
    public enum State {
        PENDING,
        RUNNING,
        PAUSED,
        COMPLETED,
        /** By the scheduler. */
        STOPPED,
        /** By the end of a run. The next goes on with it. */
        INTERRUPTED,
        FAILED
    }

    /**
     * One trial.
     *
     * @param metrics the last value of each metric
     * @param scores the values by which it is ranked
     * @param reports one for each iteration, in order
     * @param error the last failure: a line that says what happened, perhaps with a stack below it
     */
    public record Row(
            String id,
            State state,
            Params params,
            Map<String, Double> metrics,
            Map<String, Double> scores,
            List<Report> reports,
            int failures,
            @Nullable String error) {
        /** Makes one that is ranked by its last values. */
        public Row(
                String id,
                State state,
                Params params,
                Map<String, Double> metrics,
                List<Report> reports,
                int failures,
                @Nullable String error) {
            this(id, state, params, metrics, metrics, reports, failures, error);
        }
    }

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

    /** Returns the first objective's metric. */
    public String metric() {
        return goal.first().metric();
    }

    public boolean maximize() {
        return goal.first().maximize();
    }

    /** Returns the first of the {@link #contenders} in the {@link #ranking}, the oldest of equals. */
    public Optional<Row> best() {
        return trials.stream().filter(contenders()).min(ranking());
    }

    /** Returns the contenders that no other beats, in the order of the ranking. */
    public List<Row> front() {
        return Pareto.front(
                trials.stream().filter(contenders()).toList(),
                row -> goal.losses(row.scores()).stream()
                        .mapToDouble(Double::doubleValue)
                        .toArray());
    }

    public Map<String, Double> importance() {
        return Importance.of(
                space,
                trials.stream()
                        .filter(row ->
                                isScored(row) && (row.state() == State.COMPLETED || row.state() == State.STOPPED))
                        .map(row -> Map.entry(row.params(), loss(row)))
                        .toList());
    }

    /** Tells which trials may be best. The last value of one that was cut short says little of how it would have ended. */
    Predicate<Row> contenders() {
        boolean anyCompleted = trials.stream().anyMatch(row -> row.state() == State.COMPLETED);
        return row -> isScored(row) && goal.isMetBy(row.scores()) && (!anyCompleted || isWhole(row));
    }

    private boolean isWhole(Row row) {
        return goal.byBest() || row.state() == State.COMPLETED;
    }

    /** Orders completed trials by their scores, then the others, then those that break a constraint, and last those with no score. */
    Comparator<Row> ranking() {
        Comparator<Row> ranking = Comparator.<Row, Boolean>comparing(row -> !isScored(row))
                .thenComparing(row -> !goal.isMetBy(row.scores()))
                .thenComparing(row -> !isWhole(row));
        for (Goal.Objective objective : goal.objectives()) {
            ranking = ranking.thenComparingDouble(row -> objective.loss(row.scores()));
        }
        return ranking;
    }

    /** A trial that a scheduler has just given other parameters has no score for those. */
    boolean isScored(Row row) {
        return row.state() != State.FAILED
                && !goal.losses(row.scores()).contains(Double.NaN)
                && (row.reports().isEmpty() || row.reports().getLast().params().equals(row.params()));
    }

    /** Returns the trial's score in the first objective, negated if that is maximized; NaN if it has none. */
    public double loss(Row row) {
        return goal.first().loss(row.scores());
    }
}
