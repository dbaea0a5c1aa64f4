package dev.troupe.internal.tune.search;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PlateauSearchTest {
    private static final Space SPACE = Space.builder()
            .uniform("x", 0, 1)
            .uniform("idle", 0, 1)
            .choice("kind", "a", "b")
            .when("kind", "b", Space.builder().integer("n", 1, 9).build())
            .build();

    private static double steps(Params point) {
        return Math.floor(10 * Math.abs(point.getDouble("x") - 0.7)) + (point.has("n") ? 1 : 0);
    }

    private static Evidence drawn(ToDoubleFunction<Params> loss) {
        return new Evidence(
                SPACE, new Study(Searchers.random(1), SPACE).run(100, loss).trials());
    }

    @Test
    void itSuitsALossThatMovesInSteps() {
        assertTrue(PlateauSearch.suits(drawn(PlateauSearchTest::steps)));
        assertTrue(PlateauSearch.suits(drawn(point -> 1 + steps(point) + 1e-14 * point.getDouble("idle"))));
    }

    @Test
    void itDoesNotSuitASmoothAFlatOrAFailingLoss() {
        assertFalse(PlateauSearch.suits(drawn(point -> point.getDouble("x"))));
        assertFalse(PlateauSearch.suits(drawn(_ -> 1)));
        assertFalse(PlateauSearch.suits(drawn(point -> point.getDouble("x") < 0.05 ? 0 : Double.NaN)));
    }

    @Test
    void itStaysNearTheGoodTrialsThoughOthersFailOrAreInfinite() {
        Evidence evidence = drawn(point -> point.getDouble("x") < 0.2
                ? Double.NaN
                : point.getDouble("x") < 0.4 ? Double.POSITIVE_INFINITY : steps(point));
        assertTrue(PlateauSearch.suits(evidence));
        List<Params> points = LongStream.range(0, 200)
                .mapToObj(seed -> PlateauSearch.suggest(evidence, Seeds.stream(seed, 0)))
                .toList();

        assertTrue(points.stream()
                .allMatch(point -> point.has("n") == point.get("kind").equals("b")));
        long near = points.stream()
                .filter(point -> Math.abs(point.getDouble("x") - 0.7) < 0.25)
                .count();
        assertTrue(near > 130, near + " of 200 are near, where chance gives 100");
    }

    @Test
    void autoFindsANarrowStepBesideAWidePlateauWithoutRepeatingAPoint() {
        Study study = new Study(Searchers.auto(1), SPACE)
                .run(150, point -> steps(point) - (Math.abs(point.getDouble("x") - 0.81) < 0.01 ? 2 : 0));

        assertEquals(-1, study.best());
        assertEquals(150, study.points().stream().distinct().count());
    }
}
