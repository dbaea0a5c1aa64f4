package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.rng.UniformRandomProvider;

/**
 * Tells how much each parameter matters. A Gaussian process is fitted to the trials, and each parameter's total effect on it over
 * the whole space is estimated as by Jansen (1999), so that it counts for little where the searcher happened to look.
 */
public final class Importance {
    private static final int FEWEST_TRIALS = 3;
    private static final int MOST_SAMPLES = 512;
    private static final int FEWEST_SAMPLES = 16;
    /** With many parameters there are fewer samples, so that the kernel has about so many terms in all. */
    private static final long TERMS = 20_000_000;

    private record Ended(Params params, boolean ended, double loss, int iterations) implements Searcher.Observation {}

    private Importance() {}

    /** Takes each trial's parameters and loss. Returns shares that add up to one, the largest first, or none. */
    public static Map<String, Double> of(Space space, List<Map.Entry<Params, Double>> trials) {
        if (trials.size() < FEWEST_TRIALS
                || trials.stream().map(Map.Entry::getValue).distinct().count() < 2
                || trials.stream().map(Map.Entry::getKey).distinct().count() < 2) {
            return Map.of();
        }
        Evidence evidence = new Evidence(
                space,
                trials.stream()
                        .map(each -> new Ended(each.getKey(), true, each.getValue(), 1))
                        .toList());
        List<Evidence.Known> known = evidence.spreadOut();
        GaussianProcess.Data data = new GaussianProcess.Data(
                evidence.listed,
                known.stream().map(Evidence.Known::point).toArray(double[][]::new),
                Warps.withoutOutliers(known.stream()
                        .mapToDouble(each -> each.outcome().loss())
                        .toArray()));
        Map<String, Double> effects =
                effects(evidence.axes, GaussianProcess.of(data, GaussianProcess.fit(data)), known.size());
        double total =
                effects.values().stream().mapToDouble(Double::doubleValue).sum();
        Map<String, Double> shares = new LinkedHashMap<>();
        effects.entrySet().stream()
                .filter(_ -> total > 0)
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .forEachOrdered(each -> shares.put(each.getKey(), each.getValue() / total));
        return Collections.unmodifiableMap(shares);
    }

    private static Map<String, Double> effects(Axes axes, GaussianProcess model, int known) {
        UniformRandomProvider random = Seeds.stream(0, 0);
        Map<String, Double> effects = new LinkedHashMap<>();
        int samples = Math.clamp(TERMS / known / axes.size() / axes.size(), FEWEST_SAMPLES, MOST_SAMPLES);
        for (int sample = 0; sample < samples; sample++) {
            double[] positions = random.doubles(axes.size()).toArray();
            double value = model.meanAt(Axes.filled(axes.snap(positions)));
            for (int axis = 0; axis < positions.length; axis++) {
                double[] other = positions.clone();
                other[axis] = random.nextDouble();
                double change = model.meanAt(Axes.filled(axes.snap(other))) - value;
                effects.merge(axes.name(axis), change * change, Double::sum);
            }
        }
        return effects;
    }
}
