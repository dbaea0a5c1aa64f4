package dev.troupe;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class RefusalsTest {
    @Test
    void aRefusalQuotesAtMostALineOfItsInput() {
        Space none = Space.builder().build();
        for (String input : List.of("x".repeat(100_000), "x\ny\nz")) {
            Params params = Params.of(Map.of(input, input));
            for (Executable refused : List.<Executable>of(
                    () -> Resources.cpus(1).with(input, -1),
                    () -> Resources.cpus(1).with(input, 1e-9),
                    () -> params.get(input + "?"),
                    () -> params.getInt(input),
                    () -> params.with(input, Double.NaN),
                    () -> Space.builder().uniform(input, 1, 0),
                    () -> Space.builder().choice("a", input, input),
                    () -> Space.builder().when(input, 1, none),
                    () -> Space.builder().choice("a", input).when("a", input + "?", none))) {
                String message = String.valueOf(
                        assertThrows(IllegalArgumentException.class, refused).getMessage());

                assertEquals(1, message.lines().count());
                assertTrue(message.length() < 500 && message.contains("x..."), message);
            }
        }
    }
}
