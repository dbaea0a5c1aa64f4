package dev.troupe.internal.listing;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.QueryResult;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobListingTest {
    private static JobListing.Tasks tasks(Long endedMs) {
        JobHistory.Counts counts = new JobHistory.Counts(10, 3, 2, 0, 0, 0, 0, 5, 0, 0);
        JobHistory history = new JobHistory("App.java", null, null, 0, counts, List.of(), List.of(), "", List.of());
        return JobListing.itemOf(new QueryResult.JobRow(new JobId(1), 0, endedMs, history))
                .tasks();
    }

    @Test
    void aJobThatHasEndedHasNothingPending() {
        assertEquals(5, tasks(null).pending());
        assertEquals(0, tasks(1000L).pending());
        assertEquals(5, tasks(1000L).cancelled());
    }
}
