package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.rng.UniformRandomProvider;

/** Picks a method for each trial. The budget plays no part in the first 500, so extending a smaller search changes none of it. */
final class AutoSearch {
    private static final int TRIALS_BEFORE_PLATEAUS = 20;
    /** Up to here every trial is the Gaussian process's, unless the loss has plateaus. */
    private static final int GP_TRIALS = 100;
    /** From here on its model holds a small part of what is known. */
    private static final int MANY_TRIALS = 500;
    /** What CMA-ES needs to learn how the parameters depend on each other. */
    private static final int CMA_TRIALS_PER_AXIS = 100;

    private AutoSearch() {}

    static Params suggest(Searcher.Search search, long seed, UniformRandomProvider random) {
        Space space = search.space();
        List<Searcher.Observation> trials = search.trials();
        int count = trials.size();
        if (count >= MANY_TRIALS && suitsCmaEs(search)) {
            return CmaEs.suggest(space, trials, MANY_TRIALS, random);
        }
        Evidence evidence = new Evidence(space, trials);
        if (count >= TRIALS_BEFORE_PLATEAUS && PlateauSearch.suits(evidence)) {
            return switch (count % 4) {
                case 0 -> GpSearch.suggest(evidence, count / 4, seed, random);
                case 2 -> Tpe.suggest(space, trials, random);
                default -> PlateauSearch.suggest(evidence, random);
            };
        } else if (count < GP_TRIALS) {
            return GpSearch.suggest(evidence, count, seed, random);
        }
        // Of each three trials, the Gaussian process has two at first, and then one.
        return count % 3 < (count < MANY_TRIALS ? 2 : 1)
                ? GpSearch.suggest(evidence, count < MANY_TRIALS ? count - count / 3 : count / 3, seed, random)
                : Tpe.suggest(space, trials, random);
    }

    private static boolean suitsCmaEs(Searcher.Search search) {
        Axes axes = new Axes(search.space());
        return axes.size() > 1
                && search.trials().getFirst().losses().size() == 1
                && search.budget() - MANY_TRIALS >= CMA_TRIALS_PER_AXIS * axes.size()
                && IntStream.range(0, axes.size()).noneMatch(axes::isListed);
    }
}
