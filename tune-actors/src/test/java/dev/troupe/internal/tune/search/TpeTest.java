package dev.troupe.internal.tune.search;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TpeTest {
    private static final Space LINE = Space.builder().uniform("x", 0, 1).build();

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("dev.troupe.internal.tune.search.Landscape#others")
    void itBeatsRandomSearch(Landscape landscape) {
        double tpe = Study.medianBest(Searchers::tpe, landscape, 0, 21);
        double random = Study.medianBest(Searchers::random, landscape, 0, 21);

        String figures = landscape + ": " + tpe + " against " + random + " at random";
        System.out.println(figures);
        assertTrue(tpe < random, figures);
    }

    @Test
    void itKeepsParametersThatWorkTogetherTogether() {
        Space plane = Space.builder().uniform("x", 0, 1).uniform("y", 0, 1).build();
        List<Searcher.Observation> history = new ArrayList<>();
        for (Params point :
                new Study(Searchers.random(1), plane).run(200, _ -> 0).points()) {
            // A valley along the diagonal: neither parameter says anything by itself.
            history.add(new Study.Seen(point, true, offDiagonal(point), 1));
        }

        double mean = LongStream.range(0, 50)
                .mapToDouble(seed -> offDiagonal(Tpe.suggest(plane, history, Seeds.stream(seed, 0))))
                .average()
                .orElseThrow();

        assertTrue(mean < 0.2, "a third is what independent draws give, and this gives " + mean);
    }

    private static double offDiagonal(Params point) {
        return Math.abs(point.getDouble("x") - point.getDouble("y"));
    }

    @Test
    void itTurnsAwayFromTrialsThatAreRunning() {
        List<Searcher.Observation> history = new ArrayList<>();
        for (int i = 0; i <= 40; i++) {
            double x = i / 40.0;
            history.add(
                    new Study.Seen(Params.of(Map.of("x", x)), true, Math.min(Math.abs(x - 0.2), Math.abs(x - 0.8)), 1));
        }
        for (double busy : List.of(0.2, 0.8)) {
            List<Searcher.Observation> trials = new ArrayList<>(history);
            trials.addAll(Collections.nCopies(30, new Study.Seen(Params.of(Map.of("x", busy)), false, Double.NaN, 0)));

            long near = LongStream.range(0, 20)
                    .filter(seed -> Math.abs(Tpe.suggest(LINE, trials, Seeds.stream(seed, 0))
                                            .getDouble("x")
                                    - busy)
                            < 0.2)
                    .count();

            assertTrue(near <= 2, near + " of 20 are near " + busy);
        }
    }

    @Test
    void itAvoidsWhereTrialsFail() {
        Study study = new Study(Searchers.tpe(1), LINE)
                .run(100, point -> point.getDouble("x") < 0.7 ? Double.NaN : Math.abs(point.getDouble("x") - 0.9));

        assertTrue(study.points().stream()
                        .filter(point -> point.getDouble("x") < 0.7)
                        .count()
                < 25);
        assertTrue(study.best() < 0.01);
    }

    @Test
    void itRepeatsNoPointWhileASmallSpaceHasMany() {
        Space space = Space.builder()
                .integer("a", 1, 6)
                .choice("b", "p", "q", "r", "s")
                .build();

        Study study = new Study(Searchers.tpe(1), space)
                .run(20, point -> point.getInt("a") + point.getString("b").charAt(0));

        assertEquals(20, Set.copyOf(study.points()).size());
    }

    @Test
    void itLearnsFromThousandsOfTrials() {
        Landscape landscape = Landscape.box("bowl", 4, 0, 1, x -> Landscape.sum(x, (_, v) -> Math.abs(v - 0.8)));
        Study history = new Study(Searchers.random(1), landscape.space()).run(5000, landscape.loss());
        Study study = new Study(Searchers.tpe(1), landscape.space());
        study.trials().addAll(history.trials());

        assertTrue(study.run(50, landscape.loss()).best() < history.best() / 2);
    }
}
