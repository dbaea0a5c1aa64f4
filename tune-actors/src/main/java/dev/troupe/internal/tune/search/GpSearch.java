package dev.troupe.internal.tune.search;

import dev.troupe.internal.tune.search.Evidence.Known;
import dev.troupe.tune.Params;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.sampling.PermutationSampler;

/**
 * Bayesian optimization. One model of the whole space neither closes in on an optimum nor leaves it, so with one objective the
 * trials take turns at several {@link Move}s.
 */
final class GpSearch {
    private enum Move {
        /** The most promising point of the whole space. */
        GLOBAL,
        /** The most promising point near the best trial, by a model of its neighbours alone. */
        LOCAL,
        /** The best trial, with one parameter changed by more than a little. */
        LINE,
        /** As LOCAL, in the best basin or branch in which the search has not stalled. */
        BASIN
    }

    private static final List<Move> EARLY = List.of(Move.GLOBAL, Move.GLOBAL, Move.LOCAL);
    private static final List<Move> LATER = List.of(Move.GLOBAL, Move.LOCAL, Move.LINE, Move.GLOBAL, Move.BASIN);
    private static final int EARLY_TRIALS = 30;

    private static final int RIVALS = 10;
    private static final int MOST_FRONT = 200;
    private static final double WIDEST_REACH = 0.2;

    private final Evidence evidence;
    private final UniformRandomProvider random;
    private final Known best;

    private GpSearch(Evidence evidence, UniformRandomProvider random) {
        this.evidence = evidence;
        this.random = random;
        best = evidence.ranked.getFirst();
    }

    /** Suggests a point. The turn counts this searcher's suggestions, and picks the move. */
    static Params suggest(Evidence evidence, int turn, long seed, UniformRandomProvider random) {
        Axes axes = evidence.axes;
        int design = Math.clamp(axes.size() + 3L, 6, 10);
        List<Known> ranked = evidence.ranked;
        List<Params> candidates;
        if (evidence.trials.size() < design) {
            candidates = List.of(axes.decode(axes.snap(latinHypercube(evidence, design, seed))));
        } else if (axes.size() == 0
                || ranked.size() < design / 2
                || ranked.getFirst().outcome().tiesWith(ranked.getLast().outcome())) {
            candidates = List.of(Spaces.draw(evidence.space, random));
        } else {
            candidates = new GpSearch(evidence, random).candidates(turn);
        }
        return Spaces.firstUntried(candidates, evidence.space, evidence.trials, random);
    }

    /** The first point has the middle of each range. */
    private static double[] latinHypercube(Evidence evidence, int size, long seed) {
        int index = evidence.trials.size();
        UniformRandomProvider shared = Seeds.stream(seed, -2);
        double[] point = new double[evidence.listed.length];
        for (int axis = 0; axis < point.length; axis++) {
            int[] cells = PermutationSampler.natural(size);
            PermutationSampler.shuffle(shared, cells);
            double position = (cells[index] + shared.nextDouble()) / size;
            point[axis] = index == 0 && !evidence.listed[axis] ? 0.5 : position;
        }
        return point;
    }

    private List<Params> candidates(int turn) {
        if (best.outcome().losses().size() > 1 || !best.outcome().isFeasible()) {
            return global().anywhere(leaders());
        }
        List<Move> moves = evidence.ended < EARLY_TRIALS ? EARLY : LATER;
        int[] axes = best.taken().stream().toArray();
        return switch (moves.get(turn % moves.size())) {
            case GLOBAL -> global().anywhere(leaders());
            case LOCAL -> near(best);
            case LINE ->
                axes.length == 0 ? near(best) : global().along(best.point(), axes[turn / moves.size() % axes.length]);
            case BASIN -> Basins.bestOpen(evidence).map(this::near).orElseGet(() -> global().anywhere(leaders()));
        };
    }

    private List<double[]> leaders() {
        return evidence.ranked.stream()
                .limit(best.outcome().losses().size() > 1 ? 30 : 5)
                .map(Known::point)
                .toList();
    }

    private AcquisitionSearch global() {
        List<Known> rivals = evidence.ranked.stream()
                .filter(each -> each.outcome().isFeasible())
                .limit(best.outcome().losses().size() > 1 ? MOST_FRONT : RIVALS)
                .toList();
        return search(
                evidence.overview(evidence.ranked), evidence.overview(evidence.settled()), rivals, evidence.running);
    }

    private List<Params> near(Known centre) {
        List<Known> neighbours = evidence.around(centre.point(), evidence.ranked);
        List<Known> settled = evidence.settled();
        List<Known> fitted = evidence.around(
                evidence.around(centre.point(), settled).getFirst().point(), settled);
        int numbers = Math.max(1, evidence.numbersOf(centre));
        double[] distances = neighbours.stream()
                .mapToDouble(each -> evidence.numericDistance(each, centre))
                .filter(each -> each > 0)
                .sorted()
                .toArray();
        double reach = distances.length == 0
                ? WIDEST_REACH
                : Math.min(
                        WIDEST_REACH,
                        1.5 * distances[Math.min(distances.length - 1, numbers + 2)] / Math.sqrt(numbers));
        double farthest = evidence.distance(neighbours.getLast().point(), centre.point());
        List<double[]> running = evidence.running.stream()
                .filter(each -> evidence.distance(each, centre.point()) <= 2 * farthest)
                .toList();
        return search(neighbours, fitted, List.of(centre), running)
                .near(centre.point(), reach, centre.age() == best.age());
    }

    private AcquisitionSearch search(
            List<Known> modelled, List<Known> fitted, List<Known> rivals, List<double[]> running) {
        int count = best.outcome().losses().size();
        List<GaussianProcess> objectives = IntStream.range(0, count)
                .mapToObj(k -> model(
                                modelled,
                                fitted,
                                each -> each.losses().get(k),
                                count == 1 ? Warps::ofSoleObjective : Warps::withoutOutliers)
                        .expecting(running))
                .toList();
        List<GaussianProcess> constraints = IntStream.range(
                        0, best.outcome().excesses().size())
                .mapToObj(k -> model(modelled, fitted, each -> each.excesses().get(k), Warps::ofConstraint)
                        .expecting(running))
                .toList();
        List<double[]> toBeat = Stream.concat(
                        rivals.stream().map(Known::point),
                        running.stream()
                                .filter(point -> constraints.stream().allMatch(each -> each.meanAt(point) <= 0)))
                .toList();
        return new AcquisitionSearch(evidence.axes, new Acquisition(objectives, constraints, toBeat), random);
    }

    private GaussianProcess model(
            List<Known> modelled,
            List<Known> fitted,
            ToDoubleFunction<TrialOutcome> value,
            Function<double[], List<Warps.Warped>> warp) {
        Function<List<Known>, GaussianProcess.Data> data = trials -> new GaussianProcess.Data(
                evidence.listed,
                trials.stream().map(Known::point).toArray(double[][]::new),
                warp.apply(
                        trials.stream().map(Known::outcome).mapToDouble(value).toArray()));
        return GaussianProcess.of(data.apply(modelled), GaussianProcess.fit(data.apply(fitted)));
    }
}
