package dev.troupe.internal.benchmarks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class HarnessTest {
    private static final List<String> NAMES = List.of("a", "b", "c");

    private final List<String> lines = new ArrayList<>();
    private final AtomicLong clock = new AtomicLong();
    private final Bench bench = new Bench(1, 2, lines::add, clock::get);

    @Test
    void aRateLeavesOutTheWarmUpAndReportsTheMedianToFourDigits() {
        Deque<Long> stepSeconds = new ArrayDeque<>(List.of(100L, 3L, 2L));

        bench.rate("w", () -> clock.addAndGet(stepSeconds.removeFirst() * 1_000_000_000), 1000, "ops/s");

        assertEquals(
                List.of(
                        "{\"system\": \"troupe\", \"workload\": \"w\", \"value\": 416.65, \"unit\": \"ops/s\", \"samples\": [333.3, 500.0]}"),
                lines);
    }

    @Test
    void optionsHaveDefaultsAndRefuseNonsense() {
        assertEquals(new Options(NAMES, 2, 3, List.of("ray", "dask")), Options.parse(NAMES));
        assertEquals(
                new Options(List.of("c", "a"), 0.5, 1, List.of()),
                Options.parse(NAMES, "--only", "c", "a", "--seconds=0.5", "--repeats", "1", "--alone"));
        for (String line : List.of("--only", "--only a x", "--seconds NaN", "--repeats 0", "--repeats", "--fast")) {
            assertThrows(IllegalArgumentException.class, () -> Options.parse(NAMES, line.split(" ", -1)), line);
        }
    }

    @Test
    void theChecksumCountsEveryElement() {
        assertEquals(28, OneNode.checksum(MemorySegment.ofArray(new double[] {1, 2, 3, 4, 5, 6, 7})));
    }
}
