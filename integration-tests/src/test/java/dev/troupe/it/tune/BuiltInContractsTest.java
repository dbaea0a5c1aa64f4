package dev.troupe.it.tune;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.testkit.SchedulerContract;
import dev.troupe.testkit.SearcherContract;
import dev.troupe.tune.Decision;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Holds each built-in searcher and scheduler to its contract, and shows that the contracts catch what breaks them. */
class BuiltInContractsTest {
    @Nested
    class Grid extends OfSearcher {
        Grid() {
            super(Searchers::grid);
        }
    }

    @Nested
    class AtRandom extends OfSearcher {
        AtRandom() {
            super(Searchers::random);
        }
    }

    @Nested
    class Tpe extends OfSearcher {
        Tpe() {
            super(Searchers::tpe);
        }
    }

    @Nested
    class Gp extends OfSearcher {
        Gp() {
            super(Searchers::gp);
        }
    }

    @Nested
    class CmaEs extends OfSearcher {
        CmaEs() {
            super(Searchers::cmaEs);
        }
    }

    @Nested
    class Auto extends OfSearcher {
        Auto() {
            super(Searchers::auto);
        }
    }

    @Nested
    class AshaPausing extends OfScheduler {
        AshaPausing() {
            super(() -> Schedulers.ashaPausing(20, 1, 3));
        }
    }

    @Nested
    class None extends OfScheduler {
        None() {
            super(Schedulers::none);
        }
    }

    @Nested
    class Asha extends OfScheduler {
        Asha() {
            super(() -> Schedulers.asha(20));
        }
    }

    @Nested
    class Median extends OfScheduler {
        Median() {
            super(() -> Schedulers.median(2, 3));
        }
    }

    @Nested
    class MedianPausing extends OfScheduler {
        MedianPausing() {
            super(() -> Schedulers.medianPausing(2, 3));
        }
    }

    @Nested
    class HyperBand extends OfScheduler {
        HyperBand() {
            super(() -> Schedulers.hyperBand(20));
        }
    }

    @Nested
    class PopulationBased extends OfScheduler {
        PopulationBased() {
            super(() -> Schedulers.populationBased(2));
        }
    }

    @Test
    void aSearcherThatLeavesTheSpaceIsCaught() {
        Searcher wild = search -> Searchers.random().suggest(search).map(point -> point.with("layers", 9));

        assertCaught("layers is 9", new OfSearcher(() -> wild) {}::itSuggestsPointsOfTheSpace);
    }

    @Test
    void aSearcherThatKeepsStateIsCaught() {
        OfSearcher contract = new OfSearcher(() -> {
            AtomicLong calls = new AtomicLong();
            return search -> Searchers.random(calls.incrementAndGet()).suggest(search);
        }) {};

        assertCaught("from the search alone", contract::aNewSearcherGoesOnAsTheOldOneWould);
    }

    @Test
    void aSchedulerThatNamesAnUnknownTrialIsCaught() {
        Scheduler confused = (_, _) -> (_, _, _, _) -> List.of(Decision.stop("stranger"));

        assertCaught("never added", new OfScheduler(() -> confused) {}::experimentsEndAtAnySizeAndConcurrency);
    }

    @Test
    void aSchedulerWhoseSchedulesShareStateIsCaught() {
        AtomicLong calls = new AtomicLong();
        Scheduler leaky =
                (_, _) -> (trial, _, _, _) -> calls.incrementAndGet() == 1 ? List.of(Decision.stop(trial)) : List.of();

        assertCaught("a second schedule", new OfScheduler(() -> leaky) {}::aNewScheduleThatHearsTheSameDecidesTheSame);
    }

    private static void assertCaught(String reason, Executable test) {
        String message = String.valueOf(assertThrows(AssertionError.class, test).getMessage());
        assertTrue(message.contains(reason), message);
    }

    abstract static class OfSearcher extends SearcherContract {
        private final Supplier<Searcher> factory;

        OfSearcher(Supplier<Searcher> factory) {
            this.factory = factory;
        }

        @Override
        protected Searcher searcher() {
            return factory.get();
        }
    }

    abstract static class OfScheduler extends SchedulerContract {
        private final Supplier<Scheduler> factory;

        OfScheduler(Supplier<Scheduler> factory) {
            this.factory = factory;
        }

        @Override
        protected Scheduler scheduler() {
            return factory.get();
        }
    }
}
