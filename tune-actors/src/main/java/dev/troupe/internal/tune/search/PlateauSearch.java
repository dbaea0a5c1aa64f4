package dev.troupe.internal.tune.search;

import dev.troupe.internal.tune.search.Evidence.Known;
import dev.troupe.tune.Params;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.sampling.distribution.GuideTableDiscreteSampler;

/**
 * Walks a loss that moves in steps, as a count of errors does. A smooth model takes the steps for noise and does not look for the
 * small places that are one step lower, so this varies the best trials with no model.
 */
final class PlateauSearch {
    private static final int BEST = 15;
    private static final int LEAST_TIES = 3;
    private static final double ROUNDING = 1e-12;
    /** Nearer points may tie because a smooth search has converged. */
    private static final double LEAST_DISTANCE = 0.01;

    private static final int CANDIDATES = 5;
    private static final double CHANCE_OF_A_WORSE_LEVEL = 0.3;
    private static final double MOST_CHANCE_OF_A_RIDGE = 0.7;
    /** Ridges show only after many trials. */
    private static final double RIDGE_TRIALS = 200;

    private static final double LEAST_WIDTH = 0.08;
    // In widths of the plateau.
    private static final double LEAST_STEP = 0.15;
    private static final double MOST_STEP = 2;

    private final Evidence evidence;
    private final Axes axes;
    private final UniformRandomProvider random;
    private final List<Known> good;
    private final List<Known> level;
    /** How far the best trials spread along each axis. */
    private final double[] widths;

    private PlateauSearch(Evidence evidence, UniformRandomProvider random) {
        this.evidence = evidence;
        this.random = random;
        axes = evidence.axes;
        good = evidence.ranked.stream()
                .limit(Math.max(BEST, evidence.ranked.size() / 4))
                .filter(each -> each.outcome().isFeasible())
                .toList();
        level = pickLevel();
        List<Known> spread = level.size() > LEAST_TIES ? level : evidence.ranked.subList(0, LEAST_TIES + 2);
        widths = new double[axes.size()];
        Arrays.setAll(widths, axis -> {
            DoubleSummaryStatistics positions =
                    spread.stream().mapToDouble(each -> each.point()[axis]).summaryStatistics();
            double least = axes.isListed(axis)
                    ? 0.5
                    : Math.max(LEAST_WIDTH, axes.scale(axis).width(positions.getMin()));
            return least + positions.getMax() - positions.getMin();
        });
    }

    /** Returns whether several of the best trials, though not all trials, have the same sole loss at different points. */
    static boolean suits(Evidence evidence) {
        List<Known> ranked = evidence.ranked;
        if (ranked.size() < BEST
                || ranked.getFirst().outcome().losses().size() > 1
                || !ranked.get(BEST - 1).outcome().isFeasible()
                || evidence.numbersOf(ranked.getFirst()) == 0
                || ranked.getFirst().outcome().tiesWith(ranked.getLast().outcome())) {
            return false;
        }
        return IntStream.range(1, BEST)
                        .filter(i -> tie(ranked.get(i), ranked.get(i - 1))
                                && evidence.distance(
                                                ranked.get(i).point(),
                                                ranked.get(i - 1).point())
                                        > LEAST_DISTANCE)
                        .count()
                >= LEAST_TIES;
    }

    /** Equal scores that were added up in another order differ in their last digits. */
    private static boolean tie(Known a, Known b) {
        return a.outcome().isFeasible()
                && b.outcome().isFeasible()
                && Math.abs(a.outcome().loss() - b.outcome().loss())
                        <= ROUNDING * Math.abs(a.outcome().loss())
                && Double.isFinite(a.outcome().loss());
    }

    static Params suggest(Evidence evidence, UniformRandomProvider random) {
        return new PlateauSearch(evidence, random).suggest();
    }

    private Params suggest() {
        boolean ridge = random.nextDouble() < Math.min(MOST_CHANCE_OF_A_RIDGE, evidence.ended / RIDGE_TRIALS);
        List<Params> candidates = Stream.generate(() -> {
                    double[] from = level.get(random.nextInt(level.size())).point();
                    double[] point = axes.snap(ridge ? alongARidge(from) : overAnEdge(from));
                    return Map.entry(point, -novelty(Axes.filled(point), from));
                })
                .limit(CANDIDATES)
                .sorted(Map.Entry.comparingByValue())
                .map(each -> axes.decode(each.getKey()))
                .toList();
        return Spaces.firstUntried(candidates, evidence.space, evidence.trials, random);
    }

    /** Returns the trials of one loss, most often the best. */
    private List<Known> pickLevel() {
        int rank = 0;
        while (true) {
            Known first = evidence.ranked.get(rank);
            List<Known> tied = evidence.ranked.stream()
                    .skip(rank)
                    .takeWhile(each -> each.age() == first.age() || tie(each, first))
                    .toList();
            rank += tied.size();
            // The more trials have tied, the less is left to find beside them.
            double chanceOfWorse = Math.max(CHANCE_OF_A_WORSE_LEVEL, tied.size() / (tied.size() + (double) BEST));
            if (rank >= good.size() || random.nextDouble() >= chanceOfWorse) {
                return tied;
            }
        }
    }

    /** Changes one parameter. Those on which the best trials agree are the likeliest, as the others lead to one more tie. */
    private double[] overAnEdge(double[] from) {
        int[] taken = Axes.takenBy(axes.snap(from)).stream().toArray();
        double[] chances = IntStream.of(taken)
                .mapToDouble(i -> isFixed(i) ? Double.MIN_NORMAL : 1 / widths[i])
                .toArray();
        int axis = taken[GuideTableDiscreteSampler.of(random, chances).sample()];
        double step = Math.max(
                axes.scale(axis).width(from[axis]),
                widths[axis] * LEAST_STEP * StrictMath.pow(MOST_STEP / LEAST_STEP, random.nextDouble()));
        double[] point = from.clone();
        point[axis] = axes.isListed(axis)
                ? random.nextDouble()
                : Math.clamp(from[axis] + (random.nextBoolean() ? step : -step), 0, 1);
        return point;
    }

    private boolean isFixed(int axis) {
        return axes.scale(axis).value(0).equals(axes.scale(axis).value(1));
    }

    /** Moves on the line to another of the best trials, which keeps what several parameters must have in common. */
    private double[] alongARidge(double[] from) {
        List<Known> alike = good.stream()
                .filter(each ->
                        IntStream.range(0, from.length).allMatch(i -> !axes.isListed(i) || each.point()[i] == from[i]))
                .toList();
        double[] to =
                alike.isEmpty() ? from : alike.get(random.nextInt(alike.size())).point();
        double share = random.nextDouble(-1, 1);
        double[] point = new double[from.length];
        Arrays.setAll(point, i -> axes.isListed(i) ? from[i] : Math.clamp(from[i] + share * (to[i] - from[i]), 0, 1));
        return point;
    }

    /** Returns how far a point is from every trial, as a share of its step. So a short step into a gap counts as much as a long one. */
    private double novelty(double[] point, double[] from) {
        double nearest = evidence.ranked.stream()
                .mapToDouble(each -> distance(point, each.point()))
                .min()
                .orElseThrow();
        return nearest / (distance(point, from) + 1);
    }

    /** Counts an axis for less the farther the plateau reaches along it. */
    private double distance(double[] a, double[] b) {
        double sum = 0;
        for (int i = 0; i < a.length; i++) {
            double apart = (a[i] - b[i]) / widths[i] / widths[i];
            sum += apart * apart;
        }
        return Math.sqrt(sum);
    }
}
