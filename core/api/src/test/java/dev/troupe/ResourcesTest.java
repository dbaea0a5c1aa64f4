package dev.troupe;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResourcesTest {
    @Test
    void amountsAreExactToFourPlaces() {
        assertEquals(Resources.cpus(0.3), Resources.cpus(0.1 + 0.2));
        assertEquals(
                "{CPU: 0.3, GPU: 1}", Resources.cpus(0.1 + 0.2).with("GPU", 1).toString());
    }

    @Test
    void anAmountThatWasNeverSetIsZero() {
        assertEquals(0, Resources.cpus(2).get("GPU"));
        assertEquals(Resources.cpus(2), Resources.cpus(2).with("GPU", 0));
    }

    @ParameterizedTest
    @ValueSource(doubles = {-1, Double.NaN, Double.POSITIVE_INFINITY, 1e-9})
    void aSenselessAmountIsRefusedByName(double amount) {
        var refusal = assertThrows(
                IllegalArgumentException.class, () -> Resources.none().with("disk", amount));
        assertTrue(refusal.getMessage().contains("disk"));
        assertTrue(refusal.getMessage().contains(String.valueOf(amount)));
    }
}
