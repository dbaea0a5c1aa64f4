package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.ActorHandle;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A driver's later changes reach a number that work changes too. */
@Tag("slow")
@SuppressWarnings("NonFinalStaticField")
class CountedStaticsTest extends OnEmbeddedCluster {
    private static int budget;
    private static final AtomicLong QUOTA = new AtomicLong();
    private static final AtomicReference<String> PHASE = new AtomicReference<>();

    @Test
    void whatTheDriverAssignsTakesThePlaceOfTheWorkers() {
        for (int given : List.of(100, 50, 70)) {
            budget = given;
            QUOTA.set(given);
            PHASE.set("of " + given);
            assertEquals(
                    (given - 1) + " " + (given - 1) + " of " + given,
                    cluster()
                            .submit(() -> --budget + " " + QUOTA.decrementAndGet() + " " + PHASE.getAndSet("done"))
                            .get());
        }
    }

    private static long step;

    @Test
    void whatTheDriverAddsIsAddedAndItsResetIsOne() {
        ActorHandle<Object> actor = cluster().spawn(Object::new);
        try {
            for (long round = 1; round <= 3; round++) {
                step += 10;
                assertEquals(11 * round, actor.call(_ -> ++step).get());
            }
            step = 0;
            assertEquals(1, actor.call(_ -> ++step).get());
        } finally {
            actor.kill();
        }
    }

    static int calls;

    static final class Tallied {
        int twice(int n) {
            calls++;
            return 2 * n;
        }
    }

    @Test
    void aCountForStatisticsRefusesNoCallToADetachedActor() {
        calls = 1;
        ActorHandle<Tallied> actor = cluster().actor().detached().spawn(Tallied::new);
        try {
            calls += 5;
            assertEquals(4, actor.call(each -> each.twice(2)).get());
        } finally {
            actor.kill();
        }
    }
}
