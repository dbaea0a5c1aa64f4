package dev.troupe.internal.tune.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.List;
import java.util.Map;
import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.stream.Stream;

import dev.troupe.tune.Searcher.Observation;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.sampling.ListSampler;

/**
 * The tree-structured Parzen estimator of Bergstra, Bardenet, Bengio and Kégl (2011). It fits one density to the good trials
 * and one to the rest, draws candidates from the first, and suggests the one at which their ratio is highest.
 */
final class Tpe {
    private static final int RANDOM_TRIALS = 10;
    private static final int MOST_GOOD = 25;
    private static final int MOST_BAD = 300;
    static double GOOD_SHARE = 0.15;
    static double CANDIDATES = 24;
    static double DECAY = 1;
    static double SPREAD = 0.6;
    static double FLOOR = 1;
    static double FLOORP = 1;
    static double PRIOR = 0.1;
    static double BADW = 1;
    static double CAT = 0.3;
    static double WID = 0.5;
    static double POOL = 0.3;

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
            return firstUntried(Stream.generate(() -> Spaces.draw(space, random)).limit((int) CANDIDATES), trials);
        }

        List<double[]> best = ranked.subList(0, goodCount).stream().map(trial -> axes.encode(trial.params())).toList();
        double[] weights = weights(goodCount);
        double[] bandwidths = bandwidths(axes, best, weights, ranked.size());
        Parzen good = new Parzen(axes, bandwidths, PRIOR);
        for (int i = 0; i < goodCount; i++) {
            good.add(best.get(i), weights[i]);
        }
        Parzen bad = new Parzen(axes, Arrays.stream(bandwidths).map(b -> Math.min(1, b * BADW)).toArray(), 1);
        addSample(bad, axes, ranked.subList(goodCount, ranked.size()), random);
        // The constant liar: a trial counts as bad until it ends, so that those that run together spread out.
        addSample(bad, axes, running, random);

        Stream<Params> candidates = Stream.generate(() -> good.sample(random))
                .limit((int) CANDIDATES)
                .map(point -> Map.entry(point, bad.logDensity(point) - good.logDensity(point)))
                .sorted(Map.Entry.comparingByValue())
                .map(scored -> axes.decode(scored.getKey()));
        return firstUntried(candidates, trials);
    }

    /** Returns zero while there is too little to learn from. */
    private static int goodCount(List<Observation> ranked) {
        if (ranked.size() < RANDOM_TRIALS) {
            return 0;
        }
        int count = Math.min(MOST_GOOD, (int) Math.ceil(GOOD_SHARE * ranked.size()));
        // One that ties with the worst is not good: on a plateau, the search goes on at random.
        while (count > 0 && Double.compare(ranked.get(count - 1).loss(), ranked.getLast().loss()) == 0) {
            count--;
        }
        return count;
    }

    /** Weights fall with the rank and add up to one. Ranks make the search the same on any rising function of the loss. */
    private static double[] weights(int count) {
        double[] weights = IntStream.range(0, count).mapToDouble(rank -> Math.pow(rank + 1, -DECAY)).toArray();
        double total = Arrays.stream(weights).sum();
        return Arrays.stream(weights).map(weight -> weight / total).toArray();
    }

    /** Kernels are narrow on the axes on which the good trials agree, but never narrower than the number of trials warrants. */
    private static double[] bandwidths(Axes axes, List<double[]> best, double[] weights, int ended) {
        double[] bandwidths = new double[axes.size()];
        for (int axis = 0; axis < bandwidths.length; axis++) {
            bandwidths[axis] = axes.scale(axis) instanceof Scale.Listed
                    ? CAT
                    : Math.hypot(SPREAD * deviation(best, weights, axis), FLOOR / 30 * Math.pow(30.0 / ended, FLOORP));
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
        return total == 0 ? 0.3 : Math.sqrt(Math.max(0, squares / total - (sum / total) * (sum / total)));
    }

    /** A sample stands for many trials, so that a suggestion costs about the same however many there are. */
    private static void addSample(Parzen density, Axes axes, List<Observation> trials, UniformRandomProvider random) {
        List<Observation> sample = trials.size() <= MOST_BAD ? trials : ListSampler.sample(random, trials, MOST_BAD);
        sample.forEach(trial -> density.add(axes.encode(trial.params()), (double) trials.size() / sample.size()));
    }

    /** In a space of few points, a repeat would teach nothing. It is suggested only if all candidates are repeats. */
    private static Params firstUntried(Stream<Params> candidates, List<? extends Observation> trials) {
        List<Params> inOrder = candidates.toList();
        return inOrder.stream()
                .filter(candidate -> trials.stream().noneMatch(trial -> trial.params().equals(candidate)))
                .findFirst()
                .orElse(inOrder.getFirst());
    }
}
