package dev.troupe.internal.cluster.core;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class StarvationTest {
    private final Starvation starvation = new Starvation();

    @Test
    void aMachineThatIsFullyUsedIsNotStarvedAndAnOverloadedOneIsUpToALimit() {
        starvation.sampled(2, 0, 0);
        assertEquals(1, starvation.slowdown());
        starvation.sampled(15, 0, 2000);
        assertEquals(7.5, starvation.slowdown());
        starvation.sampled(1000, 0, 4000);
        assertEquals(Starvation.MOST, starvation.slowdown());
    }

    @Test
    void aLateTimerCountsForHalfAMinute() {
        starvation.sampled(0, 2000, 0);
        starvation.sampled(0, 0, 30_000);
        assertEquals(3, starvation.slowdown());
        starvation.sampled(0, 0, 32_000);
        assertEquals(1, starvation.slowdown());
    }
}
