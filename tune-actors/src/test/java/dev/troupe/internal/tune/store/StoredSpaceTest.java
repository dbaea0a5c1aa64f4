package dev.troupe.internal.tune.store;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Space;
import org.junit.jupiter.api.Test;

class StoredSpaceTest {
    private static boolean widens(Space.Builder was, Space.Builder is) {
        return new StoredSpace(Header.describe(was.build()), true)
                .whyNotWithin(Header.describe(is.build()))
                .isEmpty();
    }

    private static Space.Builder space() {
        return Space.builder();
    }

    private static Space.Builder branch(double high, Object... values) {
        return space().choice("c", values)
                .when("c", "a", space().uniform("x", 0, high).build());
    }

    @Test
    void aSpaceThatKeepsEveryPointIsWider() {
        assertTrue(widens(space().logUniform("x", 1, 2), space().logUniform("x", 0.5, 2)));
        assertTrue(widens(space().quantized("x", 0.3, 1, 0.1), space().quantized("x", 0.1, 2, 0.1)));
        assertTrue(widens(space().choice("x", 1), space().grid("x", 2, 1)));
        assertTrue(widens(
                branch(1, "a"),
                branch(2, "b", "a").when("c", "b", space().integer("y", 0, 1).build())));
    }

    @Test
    void aSpaceThatLosesAPointIsNot() {
        assertFalse(widens(space().integer("x", 1, 5), space().integer("x", 2, 9)));
        assertFalse(widens(space().integer("x", 1, 5), space().uniform("x", 1, 5)));
        assertFalse(widens(space().quantized("x", 2, 8, 2), space().quantized("x", 1, 9, 2)));
        assertFalse(widens(space().grid("x", 1, 2), space().grid("x", 1, 3, 4)));
        assertFalse(widens(space().grid("x", 1), space().grid("x", 1).grid("y", 1)));
        assertFalse(widens(branch(2, "a"), branch(1, "a", "b")));
    }
}
