package dev.troupe.internal.tune.search;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What makes a trial good.
 *
 * @param byBest whether a trial is judged at its best iteration, or else at its last
 */
public record Goal(List<Objective> objectives, List<Constraint> constraints, boolean byBest) {
    public static final Goal NONE = new Goal(List.of(), List.of(), false);

    public record Objective(String metric, boolean maximize) {
        /** Returns the metric's value so that lower is better; NaN if there is none. */
        public double loss(Map<String, Double> metrics) {
            return lossOf(metrics.getOrDefault(metric, Double.NaN));
        }

        public double lossOf(double value) {
            return maximize ? -value : value;
        }

        public String direction() {
            return maximize ? "maximize" : "minimize";
        }

        @Override
        public String toString() {
            return direction() + " " + metric;
        }
    }

    public record Constraint(String metric, boolean atMost, double limit) {
        /** Returns how far the metric is beyond the limit; NaN if it has no value. */
        double excess(Map<String, Double> metrics) {
            double value = metrics.getOrDefault(metric, Double.NaN);
            return atMost ? value - limit : limit - value;
        }

        @Override
        public String toString() {
            return metric + (atMost ? " at most " : " at least ") + limit;
        }
    }

    public static Goal minimizing(String metric) {
        return NONE.with(new Objective(metric, false));
    }

    /** One for the same metric is replaced, and keeps its place. */
    public Goal with(Objective objective) {
        Map<String, Objective> all = new LinkedHashMap<>();
        objectives.forEach(each -> all.put(each.metric, each));
        all.put(objective.metric, objective);
        return new Goal(List.copyOf(all.values()), constraints, byBest);
    }

    /** One for the same metric and side is replaced. */
    public Goal with(Constraint constraint) {
        List<Constraint> all = new ArrayList<>(constraints);
        all.removeIf(each -> each.metric.equals(constraint.metric) && each.atMost == constraint.atMost);
        for (Constraint other : all) {
            if (other.excess(Map.of(constraint.metric, constraint.limit)) > 0) {
                throw new IllegalArgumentException("no trial can have " + other + " and " + constraint);
            }
        }
        all.add(constraint);
        return new Goal(objectives, List.copyOf(all), byBest);
    }

    public Goal rankedByBest() {
        return new Goal(objectives, constraints, true);
    }

    public Objective first() {
        return objectives.getFirst();
    }

    /** Returns the names of the metrics that a trial must report, the objectives first. */
    public List<String> metrics() {
        return Stream.concat(
                        objectives.stream().map(Objective::metric),
                        constraints.stream().map(Constraint::metric))
                .distinct()
                .toList();
    }

    public List<Double> losses(Map<String, Double> metrics) {
        return objectives.size() == 1
                ? List.of(first().loss(metrics))
                : objectives.stream().map(each -> each.loss(metrics)).toList();
    }

    public List<Double> excesses(Map<String, Double> metrics) {
        return constraints.isEmpty()
                ? List.of()
                : constraints.stream().map(each -> each.excess(metrics)).toList();
    }

    public boolean isMetBy(Map<String, Double> metrics) {
        return excesses(metrics).stream().allMatch(excess -> excess <= 0);
    }

    /** Returns whether one iteration is better than another of the same trial. One that is known to meet the constraints goes first, and one that breaks any last. */
    public boolean prefers(Map<String, Double> one, Map<String, Double> other) {
        if (Double.isNaN(first().loss(one)) || Double.isNaN(first().loss(other))) {
            return !Double.isNaN(first().loss(one));
        }
        int order = Integer.compare(standingOf(one), standingOf(other));
        return order == 0 ? first().loss(one) < first().loss(other) : order < 0;
    }

    private int standingOf(Map<String, Double> metrics) {
        return isMetBy(metrics) ? 0 : excesses(metrics).stream().anyMatch(excess -> excess > 0) ? 2 : 1;
    }

    /** Names the objectives, as in "minimize loss, maximize speed". The journal has this text. */
    public String describe() {
        return objectives.stream().map(Objective::toString).collect(Collectors.joining(", "));
    }
}
