package dev.troupe.internal.autoscaler.plan;

import static dev.troupe.internal.autoscaler.plan.Scene.cpus;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Strategy;
import dev.troupe.internal.autoscaler.plan.PlannerInput.NodeType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Plans for a node type whose launches bring three nodes each. */
class SharedLaunchesTest {
    private final Scene scene = new Scene();

    private void trios(int min, int max) {
        scene.type(new NodeType("trio", cpus(1), Map.of(), min, max, 1.0, true, 3));
    }

    /** Adds nodes with the given idle times, of which -1 means busy. */
    private void launch(String id, int... idleSeconds) {
        for (int i = 0; i < idleSeconds.length; i++) {
            if (idleSeconds[i] < 0) {
                scene.busy(id + i, "trio", cpus(0));
            } else {
                scene.idle(id + i, "trio", idleSeconds[i]);
            }
            scene.nodes.add(scene.nodes.removeLast().from(id));
        }
    }

    @Test
    void nodesThatOnePurposeHasNoUseForServeTheNext() {
        trios(1, 30);
        scene.group(Strategy.STRICT_SPREAD, cpus(1), 2);
        scene.demand(cpus(1), 1);
        assertEquals(Map.of("trio", 3), scene.launches());

        scene.demand(cpus(1), 1);
        assertEquals(Map.of("trio", 6), scene.launches());
    }

    @Test
    void aLaunchIsMadeOnlyIfAllOfItFitsUnderTheCaps() {
        trios(0, 8);
        scene.demand(cpus(1), 20);
        assertEquals(Map.of("trio", 6), scene.launches());
        assertEquals(List.of(new Plan.Obstacle.TypeCap(List.of("trio"))), scene.obstacles());

        scene.maxWorkers = 5;
        assertEquals(Map.of("trio", 3), scene.launches());
        assertEquals(List.of(new Plan.Obstacle.ClusterCap(5)), scene.obstacles());
    }

    @Test
    void aWholeLaunchIsPaidFor() {
        trios(0, 30);
        scene.priced("single", cpus(1), 2);
        scene.demand(cpus(1), 1);
        assertEquals(Map.of("single", 1), scene.launches());

        scene.demand(cpus(1), 2);
        assertEquals(Map.of("trio", 3), scene.launches());
    }

    @Test
    void idleNodesGoOnlyWithAllOfTheirLaunch() {
        trios(0, 30);
        launch("a", 100, 100, -1);
        launch("b", 100, 100, 10);
        launch("c", 100, 100, 100);

        assertEquals(List.of("c0", "c1", "c2"), scene.terminations());
        assertEquals(new Plan.Stay.WithItsLaunch(), scene.plan().kept().get("a0"));
    }

    @Test
    void theMinimumKeepsAWholeLaunch() {
        trios(1, 30);
        launch("a", 200, 200, 200);
        launch("b", 100, 100, 100);

        assertEquals(List.of("a0", "a1", "a2"), scene.terminations());
    }

    @Test
    void aLostNodeIsReplacedByASmallerLaunchWhenItIsNeeded() {
        trios(0, 6);
        launch("a", -1, -1);
        assertEquals(Map.of(), scene.launches());

        scene.demand(cpus(1), 1);
        assertEquals(Map.of("trio", 1), scene.launches());
        scene.demand(cpus(1), 9);
        assertEquals(Map.of("trio", 4), scene.launches());
    }

    @Test
    void aQueuedLaunchIsWithdrawnOnceNothingHasNeededAnyOfItForTheIdleTimeout() {
        trios(0, 6);
        for (String id : List.of("a0", "a1", "a2", "b0", "b1", "b2")) {
            scene.pending(id, "trio");
            scene.nodes.add(scene.nodes.removeLast().from(id.substring(0, 1)).idleFor(Duration.ofSeconds(100)));
        }
        scene.demand(cpus(1), 1);

        assertEquals(List.of("b0", "b1", "b2"), scene.terminations());
    }

    @Test
    void aLoweredCapRemovesWholeLaunches() {
        trios(0, 5);
        launch("a", -1, -1, -1);
        launch("b", -1, 1, -1);

        assertEquals(List.of("b0", "b1", "b2"), scene.terminations());
    }
}
