package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CpuLayoutTest {
    private final CpuLayout layout =
            new CpuLayout(List.of(List.of(List.of(0, 4), List.of(1, 5)), List.of(List.of(2, 6), List.of(3))));

    @Test
    void ranksShareACoreOnlyWhenNoneIsLeft() {
        assertEquals(List.of(0, 1, 2, 3, 4, 5, 6), layout.spread());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"1 | [1, 5]", "0,2-3 | [0, 2, 3, 4, 6]", "1:1 | [3]", "0:* | [0, 1, 4, 5]", "0:0;1:1 | [0, 3, 4]"})
    void aRankfileCountsCoresWithinTheNodeOrAPackage(String slots, String cpus) throws IOException {
        assertEquals(cpus, layout.named(slots).toString());
    }

    @Test
    void aCoreThatTheNodeLacksIsNamed() {
        assertEquals(
                "the rankfile names core 2, but the node's last is 1",
                assertThrows(IOException.class, () -> layout.named("1:2")).getMessage());
    }
}
