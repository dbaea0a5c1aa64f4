package dev.troupe.internal.cluster;

import static dev.troupe.internal.cluster.Probes.MISSES_UNTIL_GIVEN_UP;
import static dev.troupe.internal.cluster.Probes.MISSES_UNTIL_UNHEARD;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.cluster.Probes.Health;
import dev.troupe.internal.cluster.Probes.Lane;
import dev.troupe.internal.wire.NodeId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ProbesTest {
    private static final NodeId NODE = new NodeId(1);

    private final Probes probes = new Probes();

    @Test
    void aMemberThatIsSilentOnOneLaneIsUnheardAndThenGivenUpUntilItAnswers() {
        for (Lane working : Lane.values()) {
            assertEquals(Set.of(), rounds(MISSES_UNTIL_UNHEARD, 1, 1, working).unheard());
            Health unheard = rounds(1, 1, 1, working);
            assertEquals(Set.of(NODE), unheard.unheard());
            assertEquals(Set.of(), unheard.givenUp());
            assertEquals(
                    Set.of(NODE), rounds(MISSES_UNTIL_GIVEN_UP, 1, 1, working).givenUp());
            assertEquals(Set.of(), rounds(2, 1, 1, Lane.values()).unheard());
        }
    }

    @Test
    void healthIsFineUnlessSomebodyIsStarvedOrUnheard() {
        assertTrue(rounds(2, 1.02, 1.02, Lane.values()).isFine());
        assertFalse(rounds(2, 2, 1, Lane.values()).isFine());
        assertFalse(rounds(2, 1, 2, Lane.values()).isFine());
        assertFalse(rounds(2 * MISSES_UNTIL_UNHEARD, 1, 1, Lane.FRAMES).isFine());
    }

    @Test
    void everyRoundIsNewsUnlessAllStaysFine() {
        assertTrue(probes.isNews(rounds(1, 1, 1, Lane.values())));
        assertFalse(probes.isNews(rounds(1, 1, 1, Lane.values())));
        assertTrue(probes.isNews(rounds(1, 2, 1, Lane.values())));
        assertTrue(probes.isNews(rounds(1, 2, 1, Lane.values())));
        assertTrue(probes.isNews(rounds(1, 1, 1, Lane.values())));
    }

    @Test
    void starvationAtEitherEndAllowsMoreMisses() {
        assertEquals(
                Set.of(), rounds(2 * MISSES_UNTIL_UNHEARD, 1, 2, Lane.FRAMES).unheard());
        assertEquals(Set.of(), rounds(MISSES_UNTIL_UNHEARD, 3, 2, Lane.FRAMES).unheard());
        assertEquals(Set.of(NODE), rounds(1, 3, 2, Lane.FRAMES).unheard());
    }

    @Test
    void aMemberThatHasGoneIsForgottenThoughItsAnswerComesLate() {
        rounds(100, 1, 2, Lane.FRAMES);
        probes.round(List.of(), 1);
        probes.answered(NODE, Lane.FRAMES, 2);
        assertEquals(new Health(1, Map.of(), Set.of(), Set.of()), probes.round(List.of(), 1));
    }

    private Health rounds(int count, double own, double theirs, Lane... answering) {
        Health health = null;
        for (int i = 0; i < count; i++) {
            health = probes.round(List.of(NODE), own);
            for (Lane lane : answering) {
                probes.answered(NODE, lane, theirs);
            }
        }
        return health;
    }
}
