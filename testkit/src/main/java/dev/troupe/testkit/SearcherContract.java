package dev.troupe.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What every {@link Searcher} must do, as tests. Extend it, and say how to make yours. No cluster is started. */
public abstract class SearcherContract {
    private static final int TRIALS = 40;
    private static final long SEED = 7;

    /** Returns a new searcher, with the same settings each time. */
    protected abstract Searcher searcher();

    /** Returns the spaces to search. Override it if your searcher refuses some kinds of parameter. */
    protected List<Space> spaces() {
        return List.of(
                SampleSpaces.everyKind(),
                SampleSpaces.onePoint(),
                Space.builder().build());
    }

    @Test
    public void itSuggestsPointsOfTheSpace() {
        searchAll((number, point) -> new Seen(point, true, loss(point), 1));
    }

    @Test
    public void itSuggestsWhileNoTrialHasEnded() {
        searchAll((number, point) -> new Seen(point, false, Double.NaN, 0));
    }

    @Test
    public void itSuggestsThoughEveryTrialFails() {
        searchAll((number, point) -> new Seen(point, true, Double.NaN, 0));
    }

    @Test
    public void itSuggestsThoughEveryLossIsTheSame() {
        searchAll((number, point) -> new Seen(point, true, 0, 1));
    }

    @Test
    public void itSuggestsAmongRunningStoppedAndDivergedTrials() {
        searchAll(SearcherContract::anyOutcome);
    }

    @Test
    public void itSuggestsAfterPointsThatItDidNotChoose() {
        for (Space space : spaces()) {
            List<Searcher.Observation> given = IntStream.range(0, 15)
                    .mapToObj(seed -> Spaces.complete(space, Params.of(Map.of()), seed))
                    .<Searcher.Observation>map(point -> new Seen(point, true, loss(point), 1))
                    .toList();

            searcher()
                    .suggest(new Shown(space, SEED, 0, given))
                    .ifPresent(point -> SampleSpaces.assertFits(space, point));
        }
    }

    @Test
    public void aNewSearcherGoesOnAsTheOldOneWould() {
        for (Space space : spaces()) {
            List<Searcher.Observation> trials = search(space, SearcherContract::anyOutcome);
            for (int number = trials.size() - 1; number >= 0; number--) {
                assertEquals(
                        Optional.of(trials.get(number).params()),
                        searcher().suggest(new Shown(space, SEED, number, trials.subList(0, number))),
                        "suggestion " + number + " must follow from the search alone");
            }
        }
    }

    private void searchAll(BiFunction<Integer, Params, Seen> outcome) {
        spaces().forEach(space -> search(space, outcome));
    }

    private List<Searcher.Observation> search(Space space, BiFunction<Integer, Params, Seen> outcome) {
        Searcher searcher = searcher();
        List<Searcher.Observation> trials = new ArrayList<>();
        for (int number = 0; number < TRIALS; number++) {
            Optional<Params> point = searcher.suggest(new Shown(space, SEED, number, List.copyOf(trials)));
            if (point.isEmpty()) {
                assertTrue(number > 0, "nothing at all was suggested for " + space);
                break;
            }
            SampleSpaces.assertFits(space, point.get());
            trials.add(outcome.apply(number, point.get()));
        }
        return List.copyOf(trials);
    }

    private static Seen anyOutcome(int number, Params point) {
        return switch (number % 8) {
            case 0 -> new Seen(point, false, Double.NaN, 0);
            case 1 -> new Seen(point, false, loss(point), 3);
            case 2 -> new Seen(point, true, Double.NaN, 2);
            case 3 -> new Seen(point, true, Double.POSITIVE_INFINITY, 10);
            case 4 -> new Seen(point, true, Double.NEGATIVE_INFINITY, 10);
            case 5 -> new Seen(point, true, loss(point), 1);
            default -> new Seen(point, true, -loss(point), 10);
        };
    }

    private static double loss(Params point) {
        return point.asMap().values().stream()
                .mapToDouble(value -> value instanceof Number number ? Math.abs(number.doubleValue()) : 1)
                .sum();
    }

    private record Seen(Params params, boolean ended, double loss, int iterations) implements Searcher.Observation {}

    private record Shown(Space space, long seed, int number, List<Searcher.Observation> trials)
            implements Searcher.Search {}
}
