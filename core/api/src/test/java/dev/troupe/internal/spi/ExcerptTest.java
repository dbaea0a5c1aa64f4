package dev.troupe.internal.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.junit.jupiter.api.Test;

class ExcerptTest {
    @Test
    void anOrdinaryMessageIsLeftAsItIs() {
        String message =
                "a.yaml:3: the node's name cannot be 'it's $1 \\ \"x\"'; see the heads' log, or 'troupe status'";

        assertEquals(message, Excerpt.within(message));
    }

    @Test
    void onlyTheFirstLineIsQuoted() {
        assertEquals("it cannot be 'one...'; mend it", Excerpt.within("it cannot be 'one\ntwo'; mend it"));
    }

    @Test
    void aHugeInputOfAnyShapeLeavesThePlaceAndTheAdvice() {
        for (String piece : List.of("x", "two words ", "line\n", " 'a' ", " '", "\uD83D\uDE00")) {
            for (String quote : List.of("'", "")) {
                String message =
                        Excerpt.within("file:1: " + quote + piece.repeat(1 << 20) + quote + " is wrong; mend it");

                assertTrue(
                        message.length() < 700 && message.startsWith("file:1: ") && message.endsWith("; mend it"),
                        piece);
                assertTrue(message.codePoints().noneMatch(each -> Character.getType(each) == Character.SURROGATE));
            }
        }
    }
}
