package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class LaunchFaultsTest {
    /** Does something at each event of a launch in turn, in a fresh world, and returns how the launches ended. */
    private static Set<Integer> codesAfter(Consumer<Stage> fault) {
        Set<Integer> codes = new TreeSet<>();
        for (int events = 0; ; events += 3) {
            Stage stage = new Stage(1, 2, 1);
            LaunchModel launch = new LaunchModel(stage.driver(), 3, Integer.MAX_VALUE, () -> {});
            for (int step = 0; step < events && launch.result == null; step++) {
                stage.world.step();
            }
            if (launch.result != null) {
                assertTrue(events > 100, "the launch took only " + events + " events");
                return codes;
            }
            fault.accept(stage);
            stage.runUntil("the launch ends", () -> launch.result != null);
            codes.add(launch.result.code());
            stage.finish();
        }
    }

    @Test
    void aHeadChangeAtAnyStepOfALaunchCostsNothing() {
        assertEquals(Set.of(0), codesAfter(stage -> stage.world.membership.restartLedger()));
    }

    @Test
    void theDeathOfANodeAtAnyStepOfALaunchEndsItAndLeavesNothing() {
        assertEquals(Set.of(0, 1), codesAfter(stage -> new Faults(stage.world).kill(stage.nodes.getFirst())));
    }

    @Test
    void aDrainWaitsForTheRanksOnItsNode() {
        assertEquals(
                Set.of(0),
                codesAfter(stage -> stage.world.departures.drain(stage.head, stage.nodes.getFirst(), 30_000)));
    }
}
