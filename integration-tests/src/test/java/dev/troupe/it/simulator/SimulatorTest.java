package dev.troupe.it.simulator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SimulatorTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

    private int simulate(String... args) {
        return Simulate.run(args, new PrintStream(printed, true, UTF_8));
    }

    @Test
    void everyInvariantHoldsOnAHundredSeeds() {
        assertEquals(0, simulate("1..100"), () -> printed.toString(UTF_8));
    }

    @Test
    @Tag("slow")
    void everyInvariantHoldsOnFourHundredMoreSeeds() {
        assertEquals(0, simulate("101..500"), () -> printed.toString(UTF_8));
    }

    @Test
    @Tag("slow")
    void seedsReplayIdenticallyInASecondJvm() throws Exception {
        Process other = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Simulate.class.getName(),
                        "1..40")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (InputStream output = other.getInputStream()) {
            simulate("1..40");

            assertEquals(printed.toString(UTF_8), new String(output.readAllBytes(), UTF_8));
        } finally {
            other.destroyForcibly().waitFor();
        }
    }

    @Test
    void seedsTakeThePathsThatLeaveTheJobOutAndComeBackFromThem() {
        List<History> histories = LongStream.rangeClosed(1, 25)
                .mapToObj(World::new)
                .filter(world -> world.run().trouble() == null)
                .map(world -> world.history)
                .toList();

        assertTrue(histories.stream().anyMatch(history -> history.settledUnseen > 0));
        assertTrue(histories.stream().anyMatch(history -> history.callsTakenOver > 0));
        assertTrue(histories.stream().anyMatch(history -> history.nestedChildren > 0));
        assertTrue(histories.stream().anyMatch(history -> history.spares > 0));
        assertTrue(histories.stream().anyMatch(history -> history.answersByLane > 0));
    }

    @Test
    void everyFifthSeedRecordsResultsAndSomeReadThemBack() {
        List<History> histories = LongStream.rangeClosed(1, 20)
                .mapToObj(number -> new World(5 * number))
                .filter(world -> world.run().trouble() == null)
                .map(world -> world.history)
                .toList();

        assertTrue(histories.stream().anyMatch(history -> history.recorded > 0));
        assertTrue(histories.stream().anyMatch(history -> history.unshelved > 0));
    }

    @Test
    void withBriefTasksADriversWaitSendsSomeOff() {
        assertTrue(LongStream.rangeClosed(1, 14)
                .mapToObj(number -> World.withBriefTasks(7 * number))
                .anyMatch(world -> world.run().trouble() == null && world.history.lastBatches > 0));
    }

    @Test
    void aBrokenInvariantIsReportedWithTheStoryOfItsTask() {
        World world = new World(1);
        world.time.after(5000, () -> {
            throw Invariant.AT_MOST_ONCE.broken(world.history.plans().iterator().next().id, "has started too often");
        });

        String trouble = world.run().trouble();

        assertTrue(trouble.startsWith("seed 1 at 5001 ms: AT_MOST_ONCE"), trouble);
        assertTrue(trouble.contains("is submitted") && trouble.contains("As its job tells it"), trouble);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "seven", "-1", "1..", "9..2"})
    void whatIsNeitherASeedNorARangeIsRefused(String argument) {
        assertEquals(2, simulate(argument));
        assertTrue(printed.toString(UTF_8).contains("usage: bin/simulate"));
    }
}
