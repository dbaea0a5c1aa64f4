package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Strategy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who goes first, on the real cores and on virtual time. */
class FairnessTest {
    private static final int NODES = 3;
    private static final int CPUS = 4;
    private static final int TASK_MS = 100;

    enum Kind {
        TASKS,
        GROUPS
    }

    /** ray#12667. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aNewcomerToASaturatedClusterRunsWithinAFewTaskLengths(long seed) {
        Stage stage = new Stage(seed, NODES, CPUS);
        stage.streamTasks(stage.driver(), 50, TASK_MS);
        stage.runFor(1000);
        assertEquals(0, stage.freeCpus());

        SimulatedRef task = stage.submit(stage.newJob(), 1, TASK_MS);

        // This includes the start of its worker, of up to 200 ms.
        long ms = stage.runUntil("the newcomer runs", () -> task.fact.plan.starts > 0);
        assertTrue(ms <= 5 * TASK_MS, "it waited for " + ms + " ms");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void sharesBecomeEqualAsJobsArriveAndThenStay(long seed) {
        Stage stage = new Stage(seed, NODES, CPUS);
        List<Script> jobs = new ArrayList<>();
        for (int count = 1; count <= 4; count++) {
            jobs.add(count == 1 ? stage.driver() : stage.newJob());
            stage.streamTasks(jobs.getLast(), 30, TASK_MS);
            stage.runFor(1000);
            for (int look = 0; look < 5; look++) {
                assertEquals(
                        Collections.nCopies(count, (long) NODES * CPUS / count),
                        jobs.stream().map(stage::leasesOf).toList());
                stage.runFor(TASK_MS);
            }
        }
    }

    static Stream<Arguments> contests() {
        return Stream.of(Kind.values())
                .flatMap(large -> Stream.of(Kind.values())
                        .flatMap(small -> Stream.of(true, false).map(sameJob -> Arguments.of(large, small, sameJob))));
    }

    @ParameterizedTest(name = "large {0} against small {1}, in the same job: {2}")
    @MethodSource("contests")
    void aLargeRequestIsNotStarvedByAStreamOfSmallOnes(Kind large, Kind small, boolean sameJob) {
        for (int meanMs : List.of(TASK_MS, 700, 3000)) {
            Stage stage = new Stage(meanMs, NODES, CPUS);
            // So many wait that the small requests starve too, and make claims of their own.
            switch (small) {
                case TASKS -> stage.streamTasks(stage.driver(), 60, meanMs);
                case GROUPS -> stage.streamGroups(stage.driver(), 60, meanMs);
            }
            stage.runFor(1000);
            Script script = sameJob ? stage.driver() : stage.newJob();

            long ms = stage.await(
                    switch (large) {
                        case TASKS -> stage.submit(script, CPUS, 0);
                        case GROUPS -> GroupMoves.ready(script, stage.reserve(script, Strategy.SPREAD, NODES, CPUS));
                    });

            // Those that came before it take five lengths.
            assertTrue(ms < 1000 + 10 * meanMs, "among requests of " + meanMs + " ms it waited for " + ms + " ms");
        }
    }

    @Test
    void whatStaysForGoodDoesNotMakeAClaimKeepResourcesIdleForLonger() {
        Stage stage = new Stage(1, 6, CPUS);
        stage.await(GroupMoves.ready(stage.driver(), stage.reserve(stage.driver(), Strategy.STRICT_SPREAD, 6, 1)));
        stage.submit(stage.driver(), CPUS, 0);
        stage.runFor(20_000);

        long ms = stage.await(
                GroupMoves.ready(stage.driver(), stage.reserve(stage.driver(), Strategy.STRICT_SPREAD, 6, CPUS - 1)));

        assertTrue(ms < TASK_MS, "it waited for " + ms + " ms");
    }

    @Test
    void requestsThatCanClaimNothingDoNotKeepALaterOneFromClaiming() {
        Stage stage = new Stage(1, 1, 2 * CPUS);
        stage.await(GroupMoves.ready(stage.driver(), stage.reserve(stage.driver(), Strategy.PACK, 1, CPUS)));
        for (int i = 0; i < 40; i++) {
            stage.reserve(stage.driver(), Strategy.PACK, 1, 2 * CPUS);
        }
        stage.streamTasks(stage.driver(), 20, TASK_MS);
        stage.runFor(4000);

        long ms = stage.await(stage.submit(stage.driver(), CPUS, 0));

        assertTrue(ms < 3000, "it waited for " + ms + " ms");
    }
}
