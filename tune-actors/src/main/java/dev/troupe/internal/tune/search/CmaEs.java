package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.rng.UniformRandomProvider;

/**
 * CMA-ES with no state of its own. The trials that have ended are taken in generations, oldest first, whoever chose them, and
 * replaying those gives the distribution from which the next is drawn. A run that has converged starts again elsewhere, with
 * twice the population.
 */
final class CmaEs {
    private static final double FIRST_STEP = 0.2;
    private static final double STEP_FROM_KNOWN_BEST = 0.05;
    private static final int LARGEST_POPULATION = 256;
    private static final int DRAWS = 8;
    private static final Memo<Replay> REPLAYS = new Memo<>();

    /**
     * Where some trials have led.
     *
     * @param skipped how many of them gave only the starting point
     * @param front the losses that none of this run's generations has beaten
     * @param stalled for how many generations it has not improved on those
     */
    private record Replay(
            Space space,
            int skipped,
            List<TrialOutcome> used,
            CmaDistribution distribution,
            List<double[]> front,
            int stalled) {}

    private CmaEs() {}

    /** Suggests a point. The first {@code skipped} trials are another searcher's, and the search starts at their best. */
    static Params suggest(
            Space space, List<? extends Searcher.Observation> trials, int skipped, UniformRandomProvider random) {
        Axes axes = new Axes(space);
        if (axes.size() == 0) {
            return Spaces.draw(space, random);
        }
        List<TrialOutcome> all = TrialOutcome.of(trials);
        int start = TrialOutcome.of(trials.subList(0, skipped)).size();
        Replay replay = REPLAYS.find(each -> each.skipped == start
                        && each.used.size() <= all.size()
                        && each.space.equals(space)
                        && each.used.equals(all.subList(0, each.used.size())))
                .orElseGet(() -> first(space, axes, all.subList(0, start)));
        int known = replay.used.size();
        while (replay.used.size() + replay.distribution.population <= all.size()) {
            replay = next(replay, axes, all);
        }
        CmaDistribution distribution = replay.distribution;
        if (replay.used.size() > known) {
            REPLAYS.add(replay);
        }
        return Spaces.firstUntried(
                Stream.generate(() -> axes.decode(axes.snap(distribution.sample(random))))
                        .limit(DRAWS)
                        .toList(),
                space,
                trials,
                random);
    }

    private static Replay first(Space space, Axes axes, List<TrialOutcome> known) {
        double[] mean = new double[axes.size()];
        Arrays.setAll(mean, _ -> 0.5);
        int population = 4 + (int) (3 * StrictMath.log(axes.size()));
        CmaDistribution distribution = known.isEmpty()
                ? new CmaDistribution(axes, mean, FIRST_STEP, population)
                : new CmaDistribution(
                        axes,
                        Axes.filled(axes.encode(
                                TrialOutcome.ranked(known).getFirst().params())),
                        STEP_FROM_KNOWN_BEST,
                        population);
        return new Replay(space, known.size(), known, distribution, List.of(), 0);
    }

    private static Replay next(Replay replay, Axes axes, List<TrialOutcome> all) {
        int population = replay.distribution.population;
        List<TrialOutcome> used = all.subList(0, replay.used.size() + population);
        List<TrialOutcome> generation =
                new ArrayList<>(TrialOutcome.ranked(used.subList(replay.used.size(), used.size())));
        List<double[]> losses = generation.stream()
                .filter(TrialOutcome::isFeasible)
                .map(TrialOutcome::lossArray)
                .toList();
        if (!replay.front.isEmpty() && replay.front.getFirst().length > 1) {
            generation.subList(0, losses.size()).sort(Comparator.comparingDouble(lag(replay.front, losses)));
        }
        List<double[]> front = Pareto.front(
                Stream.concat(replay.front.stream(), losses.stream()).toList(), each -> each);
        boolean improved = front.isEmpty()
                || front.stream().anyMatch(each -> replay.front.stream().noneMatch(old -> Arrays.equals(old, each)));
        int stalled = improved ? 0 : replay.stalled + 1;
        CmaDistribution distribution = generation.getFirst().tiesWith(generation.getLast())
                ? replay.distribution.widened()
                : replay.distribution.updated(generation.stream()
                        .map(each -> axes.encode(each.params()))
                        .toList());
        if (distribution.hasConverged() || stalled > 20 + 30 * axes.size() / population) {
            double[] mean =
                    Seeds.stream(used.size(), -3).doubles(axes.size(), 0.1, 0.9).toArray();
            return new Replay(
                    replay.space,
                    replay.skipped,
                    used,
                    new CmaDistribution(axes, mean, FIRST_STEP, Math.min(LARGEST_POPULATION, 2 * population)),
                    List.of(),
                    0);
        }
        return new Replay(replay.space, replay.skipped, used, distribution, improved ? front : replay.front, stalled);
    }

    /** Measures how far a trial is behind the front, so that the distribution moves on to wherever that has a gap. */
    private static ToDoubleFunction<TrialOutcome> lag(List<double[]> front, List<double[]> generation) {
        double[] units = new double[front.getFirst().length];
        Arrays.setAll(units, k -> {
            DoubleSummaryStatistics values = Stream.concat(front.stream(), generation.stream())
                    .mapToDouble(each -> each[k])
                    .filter(Double::isFinite)
                    .summaryStatistics();
            return Math.max(Double.MIN_NORMAL, values.getMax() - values.getMin());
        });
        return trial -> front.stream()
                .mapToDouble(rival -> IntStream.range(0, units.length)
                        .mapToDouble(k -> (trial.losses().get(k) - rival[k]) / units[k])
                        .min()
                        .orElseThrow())
                .max()
                .orElseThrow();
    }
}
