package dev.troupe.internal.tune.schedule;

import dev.troupe.tune.Decision;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Stops, or pauses, a trial whose best loss is worse than the median of the others' running means. */
record MedianRule(int grace, int minTrials, boolean pausing) implements Scheduler {
    @Override
    public Schedule start(Space space, long seed) {
        return new Means();
    }

    @Override
    public String toString() {
        return (pausing ? "medianPausing(" : "median(") + grace + ", " + minTrials + ")";
    }

    /** What one trial has reported, NaN aside. */
    private static final class Curve {
        double best = Double.NaN;
        double sumSinceGrace;
        int countSinceGrace;
        boolean pausedOnce;
    }

    private final class Means implements Schedule {
        private final Map<Integer, Losses> meansByIteration = new HashMap<>();
        private final Map<String, Curve> curves = new HashMap<>();
        private final Set<String> paused = new LinkedHashSet<>();

        @Override
        public List<Decision> reported(String trial, int iteration, double loss, boolean checkpointed) {
            Curve curve = curves.computeIfAbsent(trial, _ -> new Curve());
            if (Double.compare(loss, curve.best) < 0) {
                curve.best = loss;
            }
            if (iteration < grace) {
                return List.of();
            }
            Losses means = meansByIteration.computeIfAbsent(iteration, _ -> new Losses());
            boolean rejected = means.size() >= minTrials && means.rejects(curve.best, 2);
            if (!Double.isNaN(loss)) {
                curve.sumSinceGrace += loss;
                curve.countSinceGrace++;
            }
            if (curve.countSinceGrace > 0) {
                // Rounding can put the mean of equal losses below them, and a trial must not lose to its equals.
                means.add(Math.max(curve.best, curve.sumSinceGrace / curve.countSinceGrace));
            }
            if (!rejected || curve.pausedOnce) {
                return List.of();
            }
            if (!pausing) {
                return List.of(Decision.stop(trial));
            }
            curve.pausedOnce = true;
            paused.add(trial);
            return List.of(Decision.pause(trial));
        }

        @Override
        public List<Decision> ended(String trial, TrialResult.Status status) {
            curves.remove(trial);
            paused.remove(trial);
            return List.of();
        }

        @Override
        public List<Decision> stalled() {
            List<Decision> resumed = paused.stream().map(Decision::resume).toList();
            paused.clear();
            return resumed;
        }
    }
}
