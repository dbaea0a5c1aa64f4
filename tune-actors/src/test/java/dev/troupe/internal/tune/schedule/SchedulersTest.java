package dev.troupe.internal.tune.schedule;

import static dev.troupe.tune.Decision.complete;
import static dev.troupe.tune.Decision.pause;
import static dev.troupe.tune.Decision.resume;
import static dev.troupe.tune.Decision.stop;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Decision;
import dev.troupe.tune.Params;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Scheduler.Schedule;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class SchedulersTest {
    private static final Space SPACE = Space.builder()
            .logUniform("rate", 1e-4, 1)
            .integer("layers", 1, 100)
            .build();
    private static final List<Decision> GO_ON = List.of();

    private Schedule schedule = Schedulers.none().start(SPACE, 0);

    /** Starts a schedule with trials that are named by one letter each, and have as many layers as their place. */
    private void start(Scheduler scheduler, String trials) {
        schedule = scheduler.start(SPACE, 0);
        add(trials);
    }

    private void add(String trials) {
        for (int i = 0; i < trials.length(); i++) {
            schedule.added(trials.substring(i, i + 1), Params.of(Map.of("rate", 0.01, "layers", i + 1)));
        }
    }

    private List<Decision> report(String trial, int iteration, double loss) {
        return schedule.reported(trial, iteration, loss, true);
    }

    @Test
    void ashaJudgesByTheInterpolatedQuantileOfThoseBefore() {
        start(Schedulers.asha(20), "abcd");

        assertEquals(GO_ON, report("a", 1, 8));
        assertEquals(GO_ON, report("b", 1, 4));
        assertEquals(GO_ON, report("c", 1, 5));
        assertEquals(List.of(stop("d")), report("d", 1, 4.6));
    }

    @Test
    void ashaJudgesOnlyAtRungsAndCompletesAllAtTheLimit() {
        start(Schedulers.asha(5, 2, 2), "ab");
        IntStream.rangeClosed(1, 4).forEach(iteration -> assertEquals(GO_ON, report("a", iteration, 1)));

        assertEquals(List.of(complete("a")), report("a", 5, 1));
        assertEquals(GO_ON, report("b", 1, 9));
        assertEquals(GO_ON, report("b", 2, 1));
        assertEquals(GO_ON, report("b", 3, 9));
        assertEquals(List.of(stop("b")), report("b", 4, 9));
    }

    @Test
    void ashaCanLetTheWinnersRunOn() {
        start(Schedulers.asha(2, 1, 2, false), "a");

        IntStream.rangeClosed(1, 5).forEach(iteration -> assertEquals(GO_ON, report("a", iteration, 1)));
    }

    @Test
    void nanLosesToAnyNumberAndDoesNotLowerTheBar() {
        for (Scheduler scheduler : List.of(Schedulers.asha(20), Schedulers.median(1, 1))) {
            start(scheduler, "abcd");

            assertEquals(GO_ON, report("a", 1, Double.NaN));
            assertEquals(GO_ON, report("b", 1, 1));
            assertEquals(List.of(stop("c")), report("c", 1, Double.NaN));
            assertEquals(List.of(stop("d")), report("d", 1, 2));
        }
    }

    @Test
    void theMedianRuleHoldsTheBestLossToTheOthersMeansSinceGrace() {
        start(Schedulers.median(2, 1), "ab");
        report("a", 1, 100);
        report("a", 2, 6);
        report("a", 3, 2);

        assertEquals(GO_ON, report("b", 1, 5));
        assertEquals(GO_ON, report("b", 2, 9));
        assertEquals(List.of(stop("b")), report("b", 3, 9));
    }

    @Test
    void theMedianRuleWaitsForEnoughTrials() {
        start(Schedulers.median(0, 2), "abc");
        report("a", 1, 1);

        assertEquals(GO_ON, report("b", 1, 3));
        assertEquals(List.of(stop("c")), report("c", 1, 2.1));
    }

    @Test
    void theMedianRuleNeverStopsAnEqual() {
        start(Schedulers.median(0, 1), "ab");
        for (int iteration = 1; iteration <= 30; iteration++) {
            report("a", iteration, 0.1);
            assertEquals(GO_ON, report("b", iteration, 0.1));
        }
    }

    @Test
    void aTrialThatTheMedianRulePausedFinishesLast() {
        start(Schedulers.medianPausing(0, 1), "ab");
        report("a", 1, 1);
        report("a", 2, 1);

        assertEquals(List.of(pause("b")), report("b", 1, 2));
        assertEquals(List.of(resume("b")), schedule.stalled());
        assertEquals(GO_ON, report("b", 2, 2));
    }

    /** Fills the first bracket of three, so that the next has five places, and halves at iteration 3. */
    @Test
    void pausingAshaPromotesATrialOnceEnoughWorseOnesHaveComeBy() {
        start(Schedulers.ashaPausing(4, 1, 2), "a b c");

        assertEquals(List.of(Decision.pause("a")), report("a", 1, 1));
        assertEquals(List.of(Decision.pause("b"), Decision.resume("a")), report("b", 1, 2));
        assertEquals(GO_ON, report("c", 1, 0));
        assertEquals(List.of(Decision.pause("a")), report("a", 2, 1));
        assertEquals(GO_ON, report("c", 2, 0));
        assertEquals(List.of(Decision.complete("c")), report("c", 4, 0));
        assertEquals(GO_ON, schedule.stalled());
    }

    @Test
    void pausingAshaTakesASoleTrialToTheEnd() {
        start(Schedulers.ashaPausing(4, 1, 4), "a");

        assertEquals(List.of(Decision.pause("a")), report("a", 1, 1));
        assertEquals(List.of(Decision.resume("a")), schedule.stalled());
        assertEquals(List.of(Decision.complete("a")), report("a", 4, 1));
    }

    private void startSecondBracket(String trials) {
        start(Schedulers.hyperBand(9), "xyz");
        add(trials);
    }

    @Test
    void hyperBandWaitsForItsBracketToFillThoughTrialsComeOneByOne() {
        startSecondBracket("");
        for (Map.Entry<String, Double> trial :
                new TreeMap<>(Map.of("a", Double.NaN, "b", 1.0, "c", 4.0, "d", 3.0)).entrySet()) {
            add(trial.getKey());
            assertEquals(List.of(pause(trial.getKey())), report(trial.getKey(), 3, trial.getValue()));
        }
        add("e");

        assertEquals(List.of(stop("d"), stop("c"), stop("a"), resume("b")), report("e", 3, 2));
        assertEquals(List.of(pause("b")), report("b", 9, 1));
        assertEquals(List.of(complete("b"), complete("e")), report("e", 9, 2));
    }

    @Test
    void hyperBandJudgesAnUnfilledBracketWhenNoMoreComeAndPutsLaterTrialsInANewOne() {
        startSecondBracket("abc");
        Stream.of("a", "b", "c").forEach(trial -> report(trial, 3, 1));

        assertEquals(List.of(stop("a"), resume("c"), resume("b")), schedule.stalled());
        add("d");
        assertEquals(List.of(pause("d")), report("d", 1, 1));
    }

    @Test
    void aFailureReleasesTheBracketThatWaitsForIt() {
        startSecondBracket("abcde");
        Stream.of("a", "b", "c", "d").forEach(trial -> report(trial, 3, 1));

        assertEquals(
                List.of(stop("b"), stop("a"), resume("d"), resume("c")),
                schedule.ended("e", TrialResult.Status.FAILED));
    }

    @Test
    void hyperBandEndsEveryTrialItselfAndRunsTheBestToTheLimit() {
        for (int max : List.of(1, 2, 5, 9, 20, 81)) {
            for (int factor = 2; factor <= 5; factor++) {
                for (int total : List.of(1, 4, 17, 60, 250)) {
                    assertEquals(max, iterationsOfTheLastAndBest(Schedulers.hyperBand(max, factor), total, max));
                }
            }
        }
    }

    /** Runs one trial at a time. Each fifth fails, and each is better than those before. */
    private int iterationsOfTheLastAndBest(Scheduler scheduler, int total, int max) {
        start(scheduler, "");
        int[] iterations = new int[total];
        Set<String> live = new HashSet<>();
        Deque<String> runnable = new ArrayDeque<>();
        int added = 0;
        while (added < total || !live.isEmpty()) {
            List<Decision> decisions;
            if (!runnable.isEmpty()) {
                int trial = Integer.parseInt(runnable.getFirst());
                assertTrue(++iterations[trial] <= max);
                if (trial % 5 == 2) {
                    live.remove(runnable.removeFirst());
                    decisions = schedule.ended("" + trial, TrialResult.Status.FAILED);
                } else {
                    decisions = report("" + trial, iterations[trial], -trial);
                }
            } else if (added < total) {
                runnable.add("" + added++);
                live.add(runnable.getFirst());
                decisions = schedule.added(runnable.getFirst(), Params.of(Map.of()));
            } else {
                decisions = schedule.stalled();
                assertFalse(decisions.isEmpty(), scheduler + " leaves " + live + " paused");
            }
            for (Decision decision : decisions) {
                runnable.remove(decision.trial());
                if (decision.kind() == Decision.Kind.RESUME) {
                    runnable.add(decision.trial());
                } else if (decision.kind() == Decision.Kind.STOP || decision.kind() == Decision.Kind.COMPLETE) {
                    live.remove(decision.trial());
                    assertEquals(GO_ON, schedule.ended(decision.trial(), TrialResult.Status.STOPPED));
                }
            }
        }
        return iterations[total - 1];
    }

    @Test
    void theLargestSettingsDoNotOverflow() {
        int most = Integer.MAX_VALUE;
        for (Scheduler scheduler : List.of(
                Schedulers.asha(most, 1, most), Schedulers.hyperBand(most, most), Schedulers.hyperBand(most, 2))) {
            start(scheduler, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");

            assertEquals(GO_ON, report("a", 1, 1));
        }
    }

    @Test
    void theWorstOfAPopulationCopiesTheBestAtTheIntervalAndChangesOnlyWhatItMay() {
        start(Schedulers.populationBased(2, 0.25, "rate"), "abcd");
        assertEquals(GO_ON, report("a", 1, 2));
        assertEquals(GO_ON, report("b", 1, 1));
        assertEquals(GO_ON, report("c", 1, 3));
        assertEquals(GO_ON, report("d", 1, Double.NaN));
        assertEquals(GO_ON, report("c", 2, 3));

        Decision decision = report("d", 2, Double.NaN).getFirst();

        assertEquals(Optional.of("b"), decision.donor());
        assertEquals(2, decision.params().orElseThrow().getInt("layers"));
        assertNotEquals(0.01, decision.params().orElseThrow().getDouble("rate"));
    }

    @Test
    void aCopyPassesOnItsNewParameters() {
        start(Schedulers.populationBased(1, 0.5, "rate"), "abc");
        report("a", 1, 1);
        report("b", 1, 2);
        report("b", 2, 0);

        Decision decision = report("c", 1, 5).getFirst();

        assertEquals(Optional.of("b"), decision.donor());
        assertEquals(1, decision.params().orElseThrow().getInt("layers"));
    }

    @Test
    void aDonorIsAliveBetterAndHasACheckpoint() {
        start(Schedulers.populationBased(1), "ab");

        schedule.reported("a", 1, 1, false);
        assertEquals(GO_ON, report("b", 1, 2));
        report("a", 2, 2);
        assertEquals(GO_ON, report("b", 2, 2));
        schedule.ended("a", TrialResult.Status.COMPLETED);
        assertEquals(GO_ON, report("b", 3, 3));
    }

    @Test
    void eachNamesItsSettings() {
        assertEquals(
                "[none(), asha(20, 1, 4), asha(9, 2, 3, false), median(1, 3), medianPausing(0, 1), hyperBand(81, 3),"
                        + " populationBased(5, 0.25), populationBased(5, 0.5, rate, layers)]",
                List.of(
                                Schedulers.none(),
                                Schedulers.asha(20),
                                Schedulers.asha(9, 2, 3, false),
                                Schedulers.median(1, 3),
                                Schedulers.medianPausing(0, 1),
                                Schedulers.hyperBand(81),
                                Schedulers.populationBased(5),
                                Schedulers.populationBased(5, 0.5, "rate", "layers"))
                        .toString());
    }

    @Test
    void settingsThatMakeNoSenseAreRefusedByName() {
        assertRefused("limit of iterations", () -> Schedulers.asha(0));
        assertRefused("grace of 6", () -> Schedulers.asha(5, 6, 2));
        assertRefused("factor", () -> Schedulers.asha(5, 1, 1));
        assertRefused("number of trials", () -> Schedulers.median(1, 0));
        assertRefused("factor", () -> Schedulers.hyperBand(9, 1));
        assertRefused("interval", () -> Schedulers.populationBased(0));
        assertRefused("quantile", () -> Schedulers.populationBased(1, Double.NaN));
        assertRefused(
                "mutate rat,", () -> Schedulers.populationBased(1, 0.5, "rat").start(SPACE, 0));
    }

    private static void assertRefused(String cause, Executable call) {
        String message = String.valueOf(
                assertThrows(IllegalArgumentException.class, call).getMessage());
        assertTrue(message.contains(cause), message);
    }
}
