package dev.troupe.internal.cluster.core;

import static dev.troupe.internal.cluster.core.GossipPace.Effect.GOSSIP;
import static dev.troupe.internal.cluster.core.GossipPace.Effect.GOSSIP_IF_URGENT;
import static dev.troupe.internal.cluster.core.GossipPace.Effect.LEAD;
import static dev.troupe.internal.cluster.core.GossipPace.MOST_TOLD;
import static dev.troupe.internal.cluster.core.GossipPace.STEPS;
import static dev.troupe.internal.cluster.core.GossipPace.STEPS_LEFT_TO_HEADS;
import static java.util.Collections.nCopies;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.cluster.core.GossipPace.Census;
import dev.troupe.internal.cluster.core.GossipPace.Effect;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GossipPaceTest {
    private static final Census SETTLED = new Census(5, 5, 0, 5, 0);
    private static final Census ONE_JOINS = new Census(5, 4, 1, 5, 0);
    private static final Census ONE_HAS_NOT_SEEN = new Census(5, 5, 0, 4, 0);
    private static final Census ONE_IS_DOWN = new Census(5, 4, 0, 5, 0);
    private static final Census ONE_IS_UNREACHABLE = new Census(5, 5, 0, 5, 1);
    private static final List<Effect> BRISK_ROUND =
            List.of(LEAD, GOSSIP_IF_URGENT, LEAD, GOSSIP_IF_URGENT, LEAD, GOSSIP);

    private final GossipPace pace = new GossipPace();

    private List<Effect> steps(int count, Census census) {
        List<Effect> effects = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            assertTrue(pace.busy());
            effects.addAll(pace.step(census));
        }
        return effects;
    }

    @Test
    void stepsBeginWithAChangeAndEndAfterAWholeRoundWithoutOne() {
        assertFalse(pace.busy());
        pace.changed();
        assertEquals(nCopies(2 * STEPS, LEAD), steps(2 * STEPS, SETTLED));
        assertFalse(pace.busy());
    }

    @Test
    void aChangeThatTheCensusDoesNotShowYetIsNotMissed() {
        pace.changed();
        steps(2 * STEPS - 1, SETTLED);
        pace.changed();
        steps(1, SETTLED);
        assertEquals(BRISK_ROUND, steps(STEPS, ONE_IS_DOWN));
    }

    @Test
    void stepsGoOnWithoutNewsWhileAnythingIsUnsettled() {
        pace.changed();
        for (Census census : List.of(ONE_JOINS, ONE_HAS_NOT_SEEN, ONE_IS_DOWN, ONE_IS_UNREACHABLE)) {
            steps(10 * STEPS, census);
            assertEquals(BRISK_ROUND, steps(STEPS, census));
        }
    }

    @Test
    void eachJoinIsLeftToTheHeadsAtFirst() {
        for (Census census : List.of(ONE_JOINS, ONE_HAS_NOT_SEEN)) {
            pace.changed();
            assertEquals(nCopies(STEPS_LEFT_TO_HEADS, LEAD), steps(STEPS_LEFT_TO_HEADS, census));
            assertEquals(BRISK_ROUND, steps(STEPS, census));
            steps(STEPS, SETTLED);
        }
    }

    @Test
    void troubleAndAJoinToALargeClusterAreGossipedAtOnce() {
        for (Census census : List.of(ONE_IS_DOWN, ONE_IS_UNREACHABLE, new Census(MOST_TOLD + 1, MOST_TOLD, 1, 1, 0))) {
            pace.changed();
            assertEquals(BRISK_ROUND, steps(STEPS, census));
            steps(STEPS, SETTLED);
        }
    }
}
