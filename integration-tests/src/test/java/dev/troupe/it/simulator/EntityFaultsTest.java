package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class EntityFaultsTest {
    /** These seeds have entities. */
    private static Stream<World> worlds(int count) {
        return LongStream.range(0, count).mapToObj(number -> new World(4 * number + 1));
    }

    @Test
    void seedsFenceHostsFinishTheirCallsCompactAndBreakCycles() {
        List<EntityModel> models = worlds(30)
                .filter(world -> world.run().trouble() == null)
                .map(world -> world.entities)
                .toList();

        assertEquals(30, models.size());
        assertTrue(models.stream().anyMatch(model -> model.fenced > 0));
        assertTrue(models.stream().anyMatch(model -> model.recovered > 0));
        assertTrue(models.stream().anyMatch(model -> model.compactions > 0));
        assertTrue(models.stream().anyMatch(model -> model.cycles > 0));
    }

    @Test
    @Tag("slow")
    void aLogThatDoesNotFenceIsCaught() {
        assertTrue(worlds(200).anyMatch(world -> {
            world.entities.bug = SimulatedStorage.Bug.CREATION_OVERWRITES;
            String trouble = world.run().trouble();
            return trouble != null && trouble.contains(Invariant.ENTITIES_ARE_LINEARIZABLE.name());
        }));
    }
}
