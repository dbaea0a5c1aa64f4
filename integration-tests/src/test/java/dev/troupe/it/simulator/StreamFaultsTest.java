package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class StreamFaultsTest {
    @Test
    void seedsResumeProducersRewindReadersAndReadToTheEnd() {
        List<World> worlds = LongStream.range(0, 30)
                .mapToObj(number -> new World(4 * number + 3))
                .toList();
        worlds.forEach(world -> assertNull(world.run().trouble()));
        assertTrue(worlds.stream().anyMatch(world -> world.streams.resumed > 0));
        assertTrue(worlds.stream().anyMatch(world -> world.streams.rewound > 0));
        assertTrue(worlds.stream().anyMatch(world -> world.streams.finished > 0));
    }
}
