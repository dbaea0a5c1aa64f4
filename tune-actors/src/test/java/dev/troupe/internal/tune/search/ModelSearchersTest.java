package dev.troupe.internal.tune.search;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ModelSearchersTest {
    private static final Space SQUARE =
            Space.builder().uniform("x", 0, 1).uniform("y", 0, 1).build();

    private record Judged(
            Params params, boolean ended, double loss, int iterations, List<Double> losses, List<Double> excesses)
            implements Searcher.Observation {}

    static List<Searcher> searchers() {
        return List.of(Searchers.tpe(1), Searchers.gp(1), Searchers.cmaEs(1), Searchers.auto(1));
    }

    private static List<Searcher.Observation> search(
            Searcher searcher,
            int count,
            Function<Params, List<Double>> losses,
            Function<Params, List<Double>> excesses) {
        Study study = new Study(searcher, SQUARE);
        for (int i = 0; i < count; i++) {
            Params point = study.next();
            study.trials()
                    .add(new Judged(
                            point,
                            true,
                            losses.apply(point).getFirst(),
                            1,
                            losses.apply(point),
                            excesses.apply(point)));
        }
        return study.trials();
    }

    private static double distance(Params point, double x, double y) {
        return Math.hypot(point.getDouble("x") - x, point.getDouble("y") - y);
    }

    @ParameterizedTest
    @MethodSource("searchers")
    void itFindsTheEdgeOfASmallFeasibleRegion(Searcher searcher) {
        double best = search(
                        searcher,
                        120,
                        point -> List.of(distance(point, 0, 0.8)),
                        point -> List.of(distance(point, 0.8, 0.8) - 0.05))
                .stream()
                .filter(trial -> trial.excesses().getFirst() <= 0)
                .mapToDouble(Searcher.Observation::loss)
                .min()
                .orElseThrow();

        assertEquals(0.75, best, 0.02);
    }

    @ParameterizedTest
    @MethodSource("searchers")
    void itSpreadsOverAFront(Searcher searcher) {
        List<Searcher.Observation> trials = search(
                searcher, 120, point -> List.of(distance(point, 0.2, 0.9), distance(point, 0.8, 0.9)), _ -> List.of());

        long sixths = trials.stream()
                .filter(trial -> trial.losses().get(0) + trial.losses().get(1) < 0.61)
                .map(trial -> Math.min(5, (int) (10 * trial.loss())))
                .distinct()
                .count();
        assertTrue(sixths >= 5, sixths + " sixths of the front were found");
    }

    @ParameterizedTest
    @MethodSource("searchers")
    void aPausedTrialTeachesWhatAStoppedOneDoes(Searcher searcher) {
        record Paused(Params params, boolean ended, boolean paused, double loss, int iterations)
                implements Searcher.Observation {}
        Study stopped = new Study(searcher, SQUARE).run(15, point -> distance(point, 0.3, 0.8));
        Study paused = new Study(searcher, SQUARE);
        stopped.trials().forEach(each -> paused.trials().add(new Paused(each.params(), false, true, each.loss(), 1)));

        assertEquals(stopped.next(), paused.next());
    }

    @Test
    void theGaussianProcessNeedsFewTrials() {
        assertTrue(new Study(Searchers.gp(1), SQUARE)
                        .run(25, point -> Math.pow(distance(point, 0.3, 0.8), 2))
                        .best()
                < 1e-5);
    }

    @Test
    void theGaussianProcessSpreadsTrialsThatRunTogether() {
        Study study = new Study(Searchers.gp(1), SQUARE)
                .run(8, point -> Math.sin(9 * point.getDouble("x")) * Math.cos(7 * point.getDouble("y")));
        List<Params> running = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Params next = study.next();
            running.forEach(other -> assertTrue(
                    distance(next, other.getDouble("x"), other.getDouble("y")) > 0.02, next + " is at " + other));
            running.add(next);
            study.trials().add(new Study.Seen(next, false, Double.NaN, 0));
        }
    }

    @Test
    void cmaEsLearnsANarrowValleyAlongADiagonal() {
        Landscape valley = Landscape.box(
                "valley",
                4,
                -5,
                5,
                x -> Landscape.sum(x, (_, v) -> (v - 1) * (v - 1)) + 1e4 * Math.pow(x[0] - x[1] + x[2] - x[3], 2));

        assertTrue(new Study(Searchers.cmaEs(1), valley.space())
                        .run(1500, valley.loss())
                        .best()
                < 1e-8);
    }

    @Test
    void tpeLeavesTheFirstBasinOfEachAxis() {
        Landscape basins = Landscape.box(
                "basins", 5, -5, 5, x -> Landscape.sum(x, (_, v) -> (Math.pow(v, 4) - 16 * v * v + 5 * v) / 2));

        for (long seed = 0; seed < 5; seed++) {
            // One axis in the wrong basin gives -181.7 at best.
            assertTrue(new Study(Searchers.tpe(seed), basins.space())
                            .run(400, basins.loss())
                            .best()
                    < -185);
        }
    }

    @Test
    void whatIsRememberedChangesNoSuggestionInAnyPhaseOfAuto() {
        ToDoubleFunction<Params> loss = point -> Math.sin(20 * point.getDouble("x")) + distance(point, 0.3, 0.8);
        Study whole = new Study(Searchers.auto(1), SQUARE).run(130, loss);
        whole.trials()
                .addAll(new Study(Searchers.random(1), SQUARE).run(360, loss).trials());
        whole.run(60, loss);

        for (int number : List.of(549, 520, 499, 491, 129, 128, 127, 60, 20)) {
            Study resumed = new Study(Searchers.auto(1), SQUARE);
            resumed.trials().addAll(whole.trials().subList(0, number));
            assertEquals(whole.points().get(number), resumed.next());
        }
    }

    @Test
    void importanceIsEachParametersShareOfTheVariance() {
        Space space = Space.builder()
                .uniform("idle", 0, 1)
                .uniform("x", 0, 1)
                .choice("kind", "a", "b")
                .build();
        ToDoubleFunction<Params> loss =
                point -> 3 * point.getDouble("x") + (point.get("kind").equals("a") ? 0 : 1);
        List<Map.Entry<Params, Double>> trials = new Study(Searchers.tpe(1), space)
                .run(150, loss).points().stream()
                        .map(point -> Map.entry(point, loss.applyAsDouble(point)))
                        .toList();

        Map<String, Double> shares = Importance.of(space, trials);

        assertEquals(List.of("x", "kind", "idle"), List.copyOf(shares.keySet()));
        assertEquals(0.75, requireNonNull(shares.get("x")), 0.06);
        assertEquals(0.25, requireNonNull(shares.get("kind")), 0.06);
        assertEquals(Map.of(), Importance.of(space, trials.subList(0, 2)));
    }
}
