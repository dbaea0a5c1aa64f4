package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher.Observation;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.sampling.ListSampler;

/**
 * The tree-structured Parzen estimator of Bergstra, Bardenet, Bengio and Kégl (2011). It fits one density to the good trials
 * and one to the rest, draws candidates from the first, and suggests the one at which their ratio is highest.
 */
final class Tpe {
    private static final int RANDOM_TRIALS = 10;
    private static final int CANDIDATES = 24;
    private static final double GOOD_SHARE = 0.15;
    private static final int MOST_GOOD = 25;
    private static final int MOST_BAD = 300;

    // In the good density, where the good trials together weigh one.
    private static final double PRIOR_WEIGHT = 0.1;
    private static final double OTHER_BRANCHES_WEIGHT = 0.3;

    private static final double BANDWIDTH_PER_DEVIATION = 1.2;
    private static final double LEAST_BANDWIDTH_TIMES_TRIALS = 1.5;
    private static final double CHOICE_BANDWIDTH = 0.3;
    private static final double UNIFORM_DEVIATION = Math.sqrt(1.0 / 12);

    private Tpe() {}

    static Params suggest(Space space, List<? extends Observation> trials, UniformRandomProvider random) {
        Axes axes = new Axes(space);
        List<Observation> ranked = new ArrayList<>();
        List<Observation> running = new ArrayList<>();
        trials.forEach(trial -> (trial.ended() ? ranked : running).add(trial));
        // NaN sorts last. A trial that was stopped early ranks by its last loss, as it does in the results.
        ranked.sort(Comparator.comparingDouble(Observation::loss));
        int goodCount = goodCount(ranked);
        if (goodCount == 0) {
            return firstUntried(List.of(Spaces.draw(space, random)), space, trials, random);
        }

        List<double[]> best = ranked.stream()
                .limit(goodCount)
                .map(trial -> axes.encode(trial.params()))
                .toList();
        List<Observation> rest = ranked.subList(goodCount, ranked.size());
        double[] weights = weights(goodCount);
        double[] bandwidths = bandwidths(axes, best, weights, ranked.size());
        Parzen good = new Parzen(axes, bandwidths, PRIOR_WEIGHT);
        for (int i = 0; i < goodCount; i++) {
            good.add(best.get(i), weights[i]);
        }
        List<double[]> leaders = leadersOfOtherBranches(axes, best, rest);
        leaders.forEach(leader -> good.add(leader, OTHER_BRANCHES_WEIGHT / leaders.size()));

        Parzen bad = new Parzen(axes, bandwidths, 1);
        addSample(bad, axes, rest, random);
        // The constant liar: a trial counts as bad until it ends, so that those that run together spread out.
        addSample(bad, axes, running, random);

        List<Params> candidates = Stream.generate(() -> good.sample(random))
                .limit(CANDIDATES)
                .map(point -> Map.entry(point, bad.logDensity(point) - good.logDensity(point)))
                .sorted(Map.Entry.comparingByValue())
                .map(scored -> axes.decode(scored.getKey()))
                .toList();
        return firstUntried(candidates, space, trials, random);
    }

    /** Returns zero while there is too little to learn from. */
    private static int goodCount(List<Observation> ranked) {
        if (ranked.size() < RANDOM_TRIALS) {
            return 0;
        }
        int count = Math.min(MOST_GOOD, (int) Math.ceil(GOOD_SHARE * ranked.size()));
        // One that ties with the worst is not good: on a plateau, the search goes on at random.
        while (count > 0
                && Double.compare(ranked.get(count - 1).loss(), ranked.getLast().loss()) == 0) {
            count--;
        }
        return count;
    }

    /** Weights fall with the rank and add up to one. Ranks make the search the same on any rising function of the loss. */
    private static double[] weights(int count) {
        double[] weights =
                IntStream.range(0, count).mapToDouble(rank -> 1.0 / (rank + 1)).toArray();
        double total = Arrays.stream(weights).sum();
        return Arrays.stream(weights).map(weight -> weight / total).toArray();
    }

    /** Kernels are narrow on the axes on which the good trials agree, but never narrower than the number of trials warrants. */
    private static double[] bandwidths(Axes axes, List<double[]> best, double[] weights, int ended) {
        double[] bandwidths = new double[axes.size()];
        for (int axis = 0; axis < bandwidths.length; axis++) {
            bandwidths[axis] = axes.scale(axis) instanceof ParameterScale.Listed
                    ? CHOICE_BANDWIDTH
                    : Math.hypot(
                            BANDWIDTH_PER_DEVIATION * deviation(best, weights, axis),
                            LEAST_BANDWIDTH_TIMES_TRIALS / ended);
        }
        return bandwidths;
    }

    private static double deviation(List<double[]> points, double[] weights, int axis) {
        double total = 0;
        double sum = 0;
        double squares = 0;
        for (int i = 0; i < weights.length; i++) {
            double position = points.get(i)[axis];
            if (!Double.isNaN(position)) {
                total += weights[i];
                sum += weights[i] * position;
                squares += weights[i] * position * position;
            }
        }
        return total == 0 ? UNIFORM_DEVIATION : Math.sqrt(Math.max(0, squares / total - (sum / total) * (sum / total)));
    }

    /** A sample stands for many trials, so that a suggestion costs about the same however many there are. */
    private static void addSample(Parzen density, Axes axes, List<Observation> trials, UniformRandomProvider random) {
        List<Observation> sample = trials.size() <= MOST_BAD ? trials : ListSampler.sample(random, trials, MOST_BAD);
        sample.forEach(trial -> density.add(axes.encode(trial.params()), (double) trials.size() / sample.size()));
    }

    /**
     * Returns the best point of each branch that no good trial took. A branch with many parameters starts out badly, and
     * would otherwise be tried only by draws that know nothing of it.
     */
    private static List<double[]> leadersOfOtherBranches(Axes axes, List<double[]> good, List<Observation> rest) {
        BitSet covered = new BitSet();
        good.forEach(point -> covered.or(Axes.takenBy(point)));
        List<double[]> leaders = new ArrayList<>();
        for (Observation trial : rest.subList(0, Math.min(rest.size(), MOST_BAD))) {
            int before = covered.cardinality();
            if (before == axes.size() || Double.isNaN(trial.loss())) {
                break;
            }
            double[] point = axes.encode(trial.params());
            covered.or(Axes.takenBy(point));
            if (covered.cardinality() > before) {
                leaders.add(point);
            }
        }
        return leaders;
    }

    /** In a space of few points a repeat would teach nothing, so it is suggested only if random draws are repeats too. */
    private static Params firstUntried(
            List<Params> candidates, Space space, List<? extends Observation> trials, UniformRandomProvider random) {
        return Stream.concat(
                        candidates.stream(),
                        Stream.generate(() -> Spaces.draw(space, random)).limit(CANDIDATES))
                .filter(candidate ->
                        trials.stream().noneMatch(trial -> trial.params().equals(candidate)))
                .findFirst()
                .orElse(candidates.getFirst());
    }
}
