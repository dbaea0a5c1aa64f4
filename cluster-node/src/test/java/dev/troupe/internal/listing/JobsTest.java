package dev.troupe.internal.listing;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.History;
import dev.troupe.internal.wire.JobId;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobsTest {
    private static long pending(Long endedMs) {
        History.Counts counts = new History.Counts(10, 3, 2, 0, 0, 0, 5, 0, 0);
        History history = new History("App.java", 0, counts, List.of(), List.of(), "", List.of());
        return Jobs.itemOf(new Finding.JobRow(new JobId(1), 0, endedMs, history))
                .tasks()
                .pending();
    }

    @Test
    void aJobThatHasEndedHasNothingPending() {
        assertEquals(5, pending(null));
        assertEquals(0, pending(1000L));
    }
}
