package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class BusynessTest {
    private final Busyness busyness = new Busyness();

    @Test
    void aWaitEndsWithItsTimeOrWithWork() throws Exception {
        busyness.await(Duration.ofMillis(1));
        assertFalse(busyness.isBusy());

        FutureTask<Boolean> woken = new FutureTask<>(() -> {
            busyness.await(Duration.ofDays(1));
            return busyness.isBusy();
        });
        Thread waiter = Thread.ofPlatform().daemon().start(woken);
        while (waiter.getState() != Thread.State.TIMED_WAITING) {
            Thread.onSpinWait();
        }
        busyness.set(true);

        assertTrue(woken.get(30, TimeUnit.SECONDS));
    }
}
