package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;

/** What a trial that has ended tells a searcher. */
record TrialOutcome(Params params, List<Double> losses, List<Double> excesses) {
    /** Fronts are peeled off until so many trials are in order. No searcher looks closely at the order of the rest. */
    private static final int MOST_PEELED = 100;

    /** Under a scheduler that pauses, most trials end only with the experiment. So a paused one counts as one that was stopped. */
    static boolean isUnderWay(Searcher.Observation trial) {
        return !trial.ended() && !trial.paused();
    }

    /** Returns the outcomes of those that are not under way, oldest first. */
    static List<TrialOutcome> of(List<? extends Searcher.Observation> trials) {
        List<TrialOutcome> outcomes = new ArrayList<>(trials.size());
        for (Searcher.Observation trial : trials) {
            if (!isUnderWay(trial)) {
                outcomes.add(new TrialOutcome(trial.params(), trial.losses(), trial.excesses()));
            }
        }
        return outcomes;
    }

    double loss() {
        return losses.getFirst();
    }

    double[] lossArray() {
        return losses.stream().mapToDouble(Double::doubleValue).toArray();
    }

    boolean isScored() {
        return !losses.contains(Double.NaN) && !excesses.contains(Double.NaN);
    }

    boolean isFeasible() {
        return isScored() && (excesses.isEmpty() || Collections.max(excesses) <= 0);
    }

    boolean tiesWith(TrialOutcome other) {
        return isScored()
                ? losses.equals(other.losses) && (isFeasible() ? other.isFeasible() : excesses.equals(other.excesses))
                : !other.isScored();
    }

    /** Orders the feasible ones by their losses or fronts, then the others by how far off they are, and last those with no score. */
    static List<TrialOutcome> ranked(List<TrialOutcome> all) {
        List<TrialOutcome> feasible = new ArrayList<>();
        List<TrialOutcome> infeasible = new ArrayList<>();
        List<TrialOutcome> unscored = new ArrayList<>();
        all.forEach(each -> (each.isFeasible() ? feasible : each.isScored() ? infeasible : unscored).add(each));
        List<TrialOutcome> ranked = new ArrayList<>();
        while (!feasible.isEmpty() && feasible.getFirst().losses.size() > 1 && ranked.size() < MOST_PEELED) {
            List<TrialOutcome> front = Pareto.front(feasible, TrialOutcome::lossArray);
            ranked.addAll(Pareto.loneliestFirst(front, TrialOutcome::lossArray));
            feasible.removeAll(new HashSet<>(front));
        }
        feasible.sort(Comparator.comparingDouble(TrialOutcome::loss));
        ranked.addAll(feasible);
        if (!infeasible.isEmpty()) {
            double[] units = IntStream.range(0, infeasible.getFirst().excesses.size())
                    .mapToDouble(k -> Warps.typicalSize(infeasible.stream()
                            .mapToDouble(each -> each.excesses.get(k))
                            .toArray()))
                    .toArray();
            infeasible.sort(Comparator.comparingDouble(each -> each.violation(units)));
        }
        ranked.addAll(infeasible);
        ranked.addAll(unscored);
        return ranked;
    }

    private double violation(double[] units) {
        double sum = 0;
        for (int k = 0; k < units.length; k++) {
            sum += Math.max(0, excesses.get(k)) / units[k];
        }
        return sum;
    }
}
