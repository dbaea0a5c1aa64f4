package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher.Observation;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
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

    private static final int PROBES_FROM = 20;
    private static final int PROBE_EVERY = 4;
    private static final double GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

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
        // A trial that was stopped early ranks by its last loss, as it does in the results.
        List<TrialOutcome> ranked = TrialOutcome.ranked(TrialOutcome.of(trials));
        List<Params> running = trials.stream()
                .filter(TrialOutcome::isUnderWay)
                .map(Observation::params)
                .toList();
        int goodCount = goodCount(ranked);
        if (goodCount == 0) {
            return Spaces.firstUntried(List.of(Spaces.draw(space, random)), space, trials, random);
        }

        List<double[]> best = ranked.stream()
                .limit(goodCount)
                .map(trial -> axes.encode(trial.params()))
                .toList();
        List<TrialOutcome> rest = ranked.subList(goodCount, ranked.size());
        boolean several = ranked.getFirst().losses().size() > 1;
        double[] weights = weights(goodCount, several);
        double[] bandwidths = bandwidths(axes, best, weights, ranked.size());
        Parzen good = new Parzen(axes, bandwidths, PRIOR_WEIGHT);
        for (int i = 0; i < goodCount; i++) {
            good.add(best.get(i), weights[i]);
        }
        List<double[]> leaders = leadersOfOtherBranches(axes, best, rest);
        leaders.forEach(leader -> good.add(leader, OTHER_BRANCHES_WEIGHT / leaders.size()));

        Parzen bad = new Parzen(axes, bandwidths, 1);
        addSample(bad, axes, rest.stream().map(TrialOutcome::params).toList(), random);
        // The constant liar: a trial counts as bad until it ends, so that those that run together spread out.
        addSample(bad, axes, running, random);

        List<Params> candidates = Stream.generate(() -> good.sample(random))
                .limit(CANDIDATES)
                .map(point -> Map.entry(point, bad.logDensity(point) - good.logDensity(point)))
                .sorted(Map.Entry.comparingByValue())
                .map(scored -> axes.decode(scored.getKey()))
                .toList();
        if (trials.size() >= PROBES_FROM
                && trials.size() % PROBE_EVERY == 0
                && !Axes.takenBy(best.getFirst()).isEmpty()) {
            double[] origin = Axes.filled(axes.encode(trials.getFirst().params()));
            double[] from = best.get(several ? random.nextInt(goodCount) : 0);
            candidates = Stream.concat(
                            Stream.of(probe(axes, from, origin, trials.size() / PROBE_EVERY, random)),
                            candidates.stream())
                    .toList();
        }
        return Spaces.firstUntried(candidates, space, trials, random);
    }

    /** Returns zero while there is too little to learn from. */
    private static int goodCount(List<TrialOutcome> ranked) {
        if (ranked.size() < RANDOM_TRIALS) {
            return 0;
        }
        int count = Math.min(MOST_GOOD, (int) Math.ceil(GOOD_SHARE * ranked.size()));
        // One that ties with the worst is not good: on a plateau, the search goes on at random.
        while (count > 0 && ranked.get(count - 1).tiesWith(ranked.getLast())) {
            count--;
        }
        return count;
    }

    /** Weights add up to one, and fall with the rank unless a front is sought. Ranks make the search the same on any rising function of the loss. */
    private static double[] weights(int count, boolean equal) {
        double[] weights = IntStream.range(0, count)
                .mapToDouble(rank -> equal ? 1 : 1.0 / (rank + 1))
                .toArray();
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
    private static void addSample(Parzen density, Axes axes, List<Params> trials, UniformRandomProvider random) {
        List<Params> sample = trials.size() <= MOST_BAD ? trials : ListSampler.sample(random, trials, MOST_BAD);
        sample.forEach(trial -> density.add(axes.encode(trial), (double) trials.size() / sample.size()));
    }

    /**
     * Returns the best point of each branch that no good trial took. A branch with many parameters starts out badly, and
     * would otherwise be tried only by draws that know nothing of it.
     */
    private static List<double[]> leadersOfOtherBranches(Axes axes, List<double[]> good, List<TrialOutcome> rest) {
        BitSet covered = new BitSet();
        good.forEach(point -> covered.or(Axes.takenBy(point)));
        List<double[]> leaders = new ArrayList<>();
        for (TrialOutcome trial : rest.subList(0, Math.min(rest.size(), MOST_BAD))) {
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

    /**
     * Returns the best trial with one parameter set anew. Kernels never reach a better basin that is far along one axis. The axes
     * take turns, and steps of the golden ratio spread the probes of each evenly.
     */
    private static Params probe(Axes axes, double[] best, double[] origin, int number, UniformRandomProvider random) {
        int[] taken = Axes.takenBy(best).stream().toArray();
        int axis = taken[number % taken.length];
        int round = number / taken.length;
        double[] point = new double[best.length];
        Arrays.setAll(point, i -> Double.isNaN(best[i]) ? random.nextDouble() : best[i]);
        point[axis] = (origin[axis] + GOLDEN_RATIO * round) % 1;
        return axes.decode(axes.snap(point));
    }
}
