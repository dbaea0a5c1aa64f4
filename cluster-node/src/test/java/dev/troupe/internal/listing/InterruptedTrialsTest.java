package dev.troupe.internal.listing;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.QueryResult;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class InterruptedTrialsTest {
    private static Map<String, Integer> states(Long endedMs) {
        JobHistory history = new JobHistory(
                "search.yaml", null, null, 0, JobHistory.Counts.NONE, List.of(), List.of(), "", List.of());
        return ExperimentListing.statesOf(
                new QueryResult.JobRow(new JobId(1), 0, endedMs, history),
                Map.of("running", 2, "paused", 1, "completed", 4));
    }

    @Test
    void noTrialRunsOnceItsJobHasEnded() {
        assertEquals(Map.of("running", 2, "paused", 1, "completed", 4), states(null));
        assertEquals(Map.of("interrupted", 3, "completed", 4), states(1000L));
    }
}
