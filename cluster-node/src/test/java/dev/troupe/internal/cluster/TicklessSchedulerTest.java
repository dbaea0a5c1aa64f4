package dev.troupe.internal.cluster;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.typesafe.config.ConfigFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pekko.actor.Cancellable;
import org.apache.pekko.actor.Scheduler;
import org.apache.pekko.event.NoLogging$;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import scala.concurrent.ExecutionContext;

class TicklessSchedulerTest {
    private static final Duration SOON = Duration.ofMillis(5);
    private static final Duration NEVER = Duration.ofDays(36500);

    private final ExecutionContext here = ExecutionContext.fromExecutor(Runnable::run);
    private final TicklessScheduler scheduler = new TicklessScheduler(
            ConfigFactory.parseString("pekko.scheduler.tick-duration = 2ms"),
            NoLogging$.MODULE$,
            Executors.defaultThreadFactory());

    @AfterEach
    void close() {
        scheduler.close();
    }

    @Test
    void aTimerNeverFiresEarlyAndCannotBeCancelledOnceItHas() throws Exception {
        long start = System.nanoTime();
        Cancellable timer = await(Duration.ofMillis(30));
        assertTrue(System.nanoTime() - start >= Duration.ofMillis(30).toNanos());
        assertFalse(timer.cancel());
        assertFalse(timer.isCancelled());
    }

    @Test
    void aTimerWithTheDecodersPeriodRunsIfItIsNotTheirs() throws Exception {
        CountDownLatch twice = new CountDownLatch(2);
        scheduler.scheduleWithFixedDelay(SOON, Duration.ofSeconds(1), twice::countDown, here);
        assertTrue(twice.await(30, SECONDS));
    }

    @Test
    void timersRepeatUntilTheyAreCancelled() throws Exception {
        for (boolean fixedRate : List.of(true, false)) {
            CountDownLatch thrice = new CountDownLatch(3);
            AtomicInteger runs = new AtomicInteger();
            Runnable count = () -> {
                runs.incrementAndGet();
                thrice.countDown();
            };
            Cancellable timer = fixedRate
                    ? scheduler.scheduleAtFixedRate(SOON, SOON, count, here)
                    : scheduler.scheduleWithFixedDelay(SOON, SOON, count, here);
            assertTrue(thrice.await(30, SECONDS));
            assertTrue(timer.cancel());
            await(SOON);
            int atCancel = runs.get();
            await(SOON.multipliedBy(5));
            assertEquals(atCancel, runs.get());
        }
    }

    @Test
    void closingRunsOnlyTheTimersThatAskForItAndRefusesMore() {
        List<String> ran = new CopyOnWriteArrayList<>();
        scheduler.scheduleOnce(NEVER, () -> ran.add("plain"), here);
        scheduler.scheduleOnce(NEVER, (Scheduler.TaskRunOnClose) () -> ran.add("last"), here);
        scheduler
                .scheduleOnce(NEVER, (Scheduler.TaskRunOnClose) () -> ran.add("cancelled"), here)
                .cancel();
        scheduler.close();
        assertThrows(IllegalStateException.class, () -> scheduler.scheduleOnce(SOON, () -> ran.add("late"), here));
        assertEquals(List.of("last"), ran);
    }

    private Cancellable await(Duration delay) throws InterruptedException {
        CountDownLatch fired = new CountDownLatch(1);
        Cancellable timer = scheduler.scheduleOnce(delay, fired::countDown, here);
        assertTrue(fired.await(30, SECONDS));
        return timer;
    }
}
