package dev.troupe.internal.autoscaler.plan;

import static dev.troupe.internal.autoscaler.plan.Scene.cpus;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Strategy;
import dev.troupe.internal.autoscaler.plan.Plan.Purpose;
import dev.troupe.internal.autoscaler.plan.Plan.Removal;
import dev.troupe.internal.autoscaler.plan.Plan.Stay;
import dev.troupe.internal.autoscaler.plan.Plan.Termination;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Demand;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Node;
import dev.troupe.internal.wire.Amounts;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ScaleDownPlanTest {
    private final Scene scene = new Scene();

    @BeforeEach
    void addType() {
        scene.type("four", cpus(4), 0, 9);
    }

    @Test
    void onlyANodeThatIsIdlePastTheTimeoutGoes() {
        scene.idle("old", "four", 61);
        scene.idle("young", "four", 45);
        scene.busy("blocked", "four", cpus(4));

        assertEquals(
                List.of(new Termination("old", new Removal.Idle(Duration.ofSeconds(60)))),
                scene.plan().terminate());
        assertEquals(
                Map.of("young", new Stay.NotYet(Duration.ofSeconds(15))),
                scene.plan().kept());

        scene.idleTimeout = null;
        assertEquals(
                Map.of("old", new Stay.NoTimeout(), "young", new Stay.NoTimeout()),
                scene.plan().kept());
    }

    @Test
    void headsAndNodesStartedByHandOfferRoomButNeverGo() {
        scene.nodes.add(new Node("head", "four", false, true, cpus(4), cpus(4), Map.of(), Duration.ofDays(1), "head"));
        scene.nodes.add(new Node("own", null, false, false, cpus(4), cpus(4), Map.of(), Duration.ofDays(1), "own"));
        scene.maxWorkers = 0;
        assertEquals(
                Map.of("head", new Stay.Head(), "own", new Stay.StartedByHand()),
                scene.plan().kept());

        scene.demand(cpus(4), 2);
        assertEquals(0, scene.plan().unmetCount());
    }

    @Test
    void theMinimumKeepsTheLastToFallIdle() {
        scene.type("four", cpus(4), 1, 9);
        scene.idle("a", "four", 100);
        scene.idle("b", "four", 900);

        assertEquals(List.of("b"), scene.terminations());
        assertEquals(Map.of("a", new Stay.Needed(Purpose.MINIMUM)), scene.plan().kept());
    }

    @Test
    void waitingWorkAndGroupsKeepTheNodesThatTheyWouldUse() {
        Stream.of("a", "b", "c").forEach(id -> scene.idle(id, "four", 100));
        scene.group(Strategy.PACK, cpus(4), 1);
        scene.demand(cpus(3), 1);

        assertEquals(List.of("c"), scene.terminations());
        assertEquals(
                Map.of("a", new Stay.Needed(Purpose.GROUP), "b", new Stay.Needed(Purpose.DEMAND)),
                scene.plan().kept());
    }

    @Test
    void theFloorKeepsOnlyWhatBusyNodesDoNotCover() {
        scene.idle("a", "four", 100);
        scene.idle("b", "four", 100);
        scene.busy("c", "four", Amounts.NONE);
        scene.floor.add(new Demand(cpus(1), 8));

        assertEquals(List.of("b"), scene.terminations());
        assertEquals(Map.of("a", new Stay.Needed(Purpose.FLOOR)), scene.plan().kept());
    }

    @Test
    void overACapThePendingGoFirstThenTheLongestIdleThenTheLeastUsed() {
        scene.busy("full", "four", Amounts.NONE);
        scene.busy("light", "four", cpus(3));
        scene.idle("young", "four", 1);
        scene.idle("old", "four", 2);
        scene.pending("pending", "four");
        List<String> order = List.of("light", "young", "old", "pending");

        for (int cap = 1; cap <= 4; cap++) {
            scene.maxWorkers = cap;
            assertEquals(order.subList(cap - 1, 4), scene.terminations());
        }
        scene.type("four", cpus(4), 0, 4);
        assertEquals(
                List.of(new Termination("pending", new Removal.OverTypeCap("four", 4))),
                scene.plan().terminate());
    }

    @Test
    void aNodeOfAWithdrawnTypeGoesAndItsRoomIsNotCountedOn() {
        scene.type("withdrawn", cpus(4), 0, 9);
        scene.idle("a", "withdrawn", 0);
        scene.types.remove("withdrawn");
        scene.demand(cpus(1), 1);

        assertEquals(
                List.of(new Termination("a", new Removal.UnknownType("withdrawn"))),
                scene.plan().terminate());
        assertEquals(Map.of("four", 1), scene.launches());
    }
}
