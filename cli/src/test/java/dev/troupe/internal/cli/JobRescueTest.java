package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.QueryResult;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class JobRescueTest {
    @Test
    void entitiesOnTheHeadsDiskAndActorsStandInTheWayButHostsOfStoredEntitiesDoNot() {
        JobId host = new JobId(1);
        List<QueryResult.KindRow> kinds = List.of(new QueryResult.KindRow(null, List.of(), List.of(host)));
        List<NodeStatus.Obligation> actor = List.of(new NodeStatus.Obligation(NodeStatus.Kind.ACTOR, host));

        assertEquals(Optional.empty(), JobRescue.uncopyable(List.of(), List.of(), false));
        assertEquals(Optional.empty(), JobRescue.uncopyable(kinds, actor, true));
        assertTrue(JobRescue.uncopyable(kinds, List.of(), false).orElseThrow().contains("entities"));
        assertTrue(JobRescue.uncopyable(List.of(), actor, true).orElseThrow().contains("has an actor"));
    }
}
