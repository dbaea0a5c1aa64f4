package dev.troupe.internal.tune.search;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoublePredicate;
import org.apache.commons.rng.UniformRandomProvider;
import org.junit.jupiter.api.Test;

class SpacesTest {
    private static final Space MODELS = Space.builder()
            .uniform("decay", 0, 1)
            .choice("model", "tree", "net", "linear")
            .when("model", "tree", Space.builder().integer("size", 1, 5).build())
            .when(
                    "model",
                    "net",
                    Space.builder()
                            .integer("size", 10, 50)
                            .quantized("dropout", 0, 0.5, 0.1)
                            .build())
            .build();

    private static List<Object> draws(Space.Builder space, int count) {
        return new Study(Searchers.random(1), space.build())
                .run(count, _ -> 0).points().stream()
                        .map(point -> point.get("x"))
                        .toList();
    }

    private static double share(List<Object> values, DoublePredicate counted) {
        return values.stream()
                        .filter(value -> counted.test(((Number) value).doubleValue()))
                        .count()
                / (double) values.size();
    }

    @Test
    void drawsFollowTheirDistributions() {
        assertEquals(0.25, share(draws(Space.builder().uniform("x", -1, 3), 4000), x -> x < 0), 0.03);
        assertEquals(0.25, share(draws(Space.builder().logUniform("x", 1e-4, 1), 4000), x -> x < 1e-3), 0.03);
        assertEquals(0.25, share(draws(Space.builder().integer("x", -1, 2), 4000), x -> x == 2), 0.03);
        assertEquals(0.5, share(draws(Space.builder().logInteger("x", 10, 1000), 4000), x -> x < 100), 0.03);
        assertEquals(0.16, share(draws(Space.builder().normal("x", 5, 2), 4000), x -> x > 7), 0.03);
    }

    @Test
    void stepsAreExactDecimalsAndWholeStepsAreWhole() {
        assertEquals(
                Set.of(0.0, 0.1, 0.2, 0.3), Set.copyOf(draws(Space.builder().quantized("x", 0, 0.3, 0.1), 100)));
        assertEquals(Set.of(3, 8, 13), Set.copyOf(draws(Space.builder().quantized("x", 3, 17.5, 5), 100)));
    }

    @Test
    void aStepThatWasRoundedStillReachesTheEnd() {
        Set<Object> values = Set.copyOf(draws(Space.builder().quantized("x", 0, 5, 5.0 / 3), 100));

        assertEquals(4, values.size());
        assertTrue(values.contains(5.0), values.toString());
    }

    @Test
    void drawsAndMutationsOfAwkwardRangesStayInTheSpace() {
        Space space = Space.builder()
                .integer("widest", -(1L << 53), 1L << 53)
                .integer("far", (1L << 53) - 1, 1L << 53)
                .logUniform("tiny", Double.MIN_VALUE, Double.MAX_VALUE)
                .logUniform("narrow", 0.1, Math.nextUp(0.1))
                .uniform("zero", 0.0, -0.0)
                .quantized("huge", -1e300, 1e300, 1e299)
                .quantized("fine", 1, 2, 1e-15)
                .normal("wide", 1e308, 1e308)
                .choice("nested", List.of(1, 2), Map.of("a", 1), 1, 1.0)
                .build();
        UniformRandomProvider random = Seeds.stream(0, 0);

        for (Params point : new Study(Searchers.tpe(1), space)
                .run(60, _ -> random.nextDouble())
                .points()) {
            assertEquals(Optional.empty(), Spaces.misfit(space, point));
            assertEquals(Optional.empty(), Spaces.misfit(space, Mutation.of(space, point, _ -> true, random)));
        }
    }

    @Test
    void aMutatedChoiceTakesItsDependentsAlong() {
        UniformRandomProvider random = Seeds.stream(0, 0);
        Params point = Params.of(Map.of("decay", 0.5, "model", "tree", "size", 3));
        Set<Object> models = new HashSet<>();
        for (int i = 0; i < 50; i++) {
            point = Mutation.of(MODELS, point, "model"::equals, random);
            models.add(point.get("model"));

            assertEquals(Optional.empty(), Spaces.misfit(MODELS, point));
            assertEquals(0.5, point.get("decay"));
        }
        assertEquals(3, models.size());
    }

    @Test
    void theGridIsWalkedInOrderThroughItsBranchesAndWrapsRound() {
        Space space = Space.builder()
                .grid("a", "p", "q")
                .when("a", "q", Space.builder().grid("b", 1, 2).build())
                .grid("c", true, false)
                .build();

        assertEquals(6, Spaces.gridSize(space));
        assertEquals(
                "[{a=p, c=true}, {a=p, c=false}, {a=q, b=1, c=true}, {a=q, b=1, c=false}, {a=q, b=2, c=true},"
                        + " {a=q, b=2, c=false}, {a=p, c=true}]",
                new Study(Searchers.grid(), space).run(7, _ -> 0).points().toString());
    }

    @Test
    void aChoiceCountsAsItsLargestBranch() {
        assertEquals(1, Spaces.gridSize(MODELS));
        assertEquals(
                3,
                Spaces.gridSize(Space.builder()
                        .choice("a", 1, 2)
                        .when("a", 2, Space.builder().grid("b", 1, 2, 3).build())
                        .build()));
    }

    @Test
    void aGridTooLargeToCountCanStillBeWalked() {
        Space.Builder space = Space.builder();
        for (int i = 0; i < 70; i++) {
            space = space.grid("x" + i, 0, 1);
        }

        assertEquals(Long.MAX_VALUE, Spaces.gridSize(space.build()));
        assertEquals(
                20,
                Set.copyOf(new Study(Searchers.grid(), space.build())
                                .run(20, _ -> 0)
                                .points())
                        .size());
    }

    @Test
    void aPointIsCompletedInTheSpacesOrderAndTypesUnderTheChoiceThatHasItsValues() {
        for (int seed = 0; seed < 20; seed++) {
            assertEquals(
                    "{decay=1.0, model=tree, size=3}",
                    Spaces.complete(MODELS, Params.of(Map.of("size", 3.0, "decay", 1)), seed)
                            .toString());
            Params net = Spaces.complete(MODELS, Params.of(Map.of("dropout", 0.1 + 0.2)), seed);
            assertEquals(0.3, net.get("dropout"));
            assertEquals(net, Spaces.complete(MODELS, Params.of(Map.of("dropout", 0.3)), seed));
        }
    }

    @Test
    void aMisfitNamesTheParameterAndTheCause() {
        Params point = Params.of(Map.of("decay", 0.5, "model", "net", "size", 10, "dropout", 0.1));

        assertEquals(Optional.empty(), Spaces.misfit(MODELS, point));
        assertMisfit("decay is 2, which is not a number from 0.0 to 1.0", point.with("decay", 2));
        assertMisfit("decay is \"0.5\", which is not a number", point.with("decay", "0.5"));
        assertMisfit("size is 10.5, which is not a whole number from 10 to 50", point.with("size", 10.5));
        assertMisfit(
                "dropout is 0.15, which is not a number from 0.0 to 0.5 in steps of 0.1", point.with("dropout", 0.15));
        assertMisfit("model is \"cnn\", which is not one of [tree, net, linear]", point.with("model", "cnn"));
        assertMisfit("rate is not in the space", point.with("rate", 1));
        assertMisfit(
                "dropout depends on another choice", point.with("model", "tree").with("size", 1));
        assertMisfit("size is missing", Params.of(Map.of("decay", 0.5, "model", "tree")));
    }

    private static void assertMisfit(String cause, Params point) {
        String misfit = Spaces.misfit(MODELS, point).orElseThrow();
        assertTrue(misfit.startsWith("the parameter " + cause), misfit);
    }

    @Test
    void aSearcherWithoutASeedTakesTheExperiments() {
        assertEquals(new Study(Searchers.random(0), MODELS).next(), new Study(Searchers.random(), MODELS).next());
        assertNotEquals(new Study(Searchers.random(1), MODELS).next(), new Study(Searchers.random(), MODELS).next());
        assertEquals(
                "[grid(), random(-1), tpe(42)]",
                List.of(Searchers.grid(), Searchers.random(-1), Searchers.tpe(42))
                        .toString());
    }
}
