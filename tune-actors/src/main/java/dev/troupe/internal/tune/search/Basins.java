package dev.troupe.internal.tune.search;

import dev.troupe.internal.tune.search.Evidence.Known;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Tells the basins of a search apart. A trial leads one if no better trial of its branch is near it. */
final class Basins {
    private Basins() {}

    /** Returns the leader of the best basin in which the search has not stalled. */
    static Optional<Known> bestOpen(Evidence evidence) {
        List<Known> feasible = evidence.ranked.stream()
                .filter(each -> each.outcome().isFeasible())
                .toList();
        double best = feasible.getFirst().outcome().loss();
        double usual = feasible.get(feasible.size() / 2).outcome().loss();
        for (int rank = 0; rank < feasible.size(); rank++) {
            Known trial = feasible.get(rank);
            int numbers = evidence.numbersOf(trial);
            double radius = 0.08 * StrictMath.pow(numbers, 0.75);
            Predicate<Known> isNear = other -> evidence.numericDistance(trial, other) <= radius;
            if (feasible.subList(0, rank).stream().noneMatch(isNear)) {
                List<Known> basin = evidence.ranked.stream().filter(isNear).toList();
                // A gain counts if it is a fair share of the way to the best trial.
                double loss = trial.outcome().loss();
                double asGood = loss + Math.max(0.01 * (usual - best), 0.2 * (loss - best));
                int since = basin.stream()
                        .filter(each ->
                                each.outcome().isFeasible() && each.outcome().loss() <= asGood)
                        .mapToInt(Known::age)
                        .min()
                        .orElse(trial.age());
                if (numbers > 0
                        && basin.stream().filter(each -> each.age() > since).count() < 3 + numbers) {
                    return Optional.of(trial);
                }
            }
        }
        return Optional.empty();
    }
}
