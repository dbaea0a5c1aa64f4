package dev.troupe.internal.listing;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimelineTest {
    private static List<String> lanes(LeaseId lease) {
        List<JobHistory.Span> batch = List.of(
                new JobHistory.Span(new RefId(1, 0, 1), "a", "node", lease, 10, 2000, false),
                new JobHistory.Span(new RefId(1, 0, 2), "b", "node", lease, 10, 3000, true));
        JobHistory history = new JobHistory("", null, null, 0, JobHistory.Counts.NONE, batch, List.of(), "", List.of());
        return Timeline.of(new QueryResult.JobRow(new JobId(1), 0, null, history)).traceEvents().stream()
                .filter(event -> event.get("ph").equals("X"))
                .map(event -> event.get("name") + " at " + event.get("ts") + " on " + event.get("tid"))
                .toList();
    }

    @Test
    void attemptsOfOneLeaseThatAreReportedTogetherFollowEachOther() {
        assertEquals(List.of("a at 5000 on 1", "b at 7000 on 1"), lanes(new LeaseId(1, 1)));
    }

    @Test
    void callsThatRanAtOnceGetALaneEach() {
        assertEquals(List.of("b at 7000 on 1", "a at 8000 on 2"), lanes(null));
    }
}
