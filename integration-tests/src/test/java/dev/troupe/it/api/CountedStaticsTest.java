package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.TroupeException;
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

    private static long level;

    @Test
    void aWorkerThatMissedAResetStartsAgainAndANewOneFromTheDriversValue() {
        ActorHandle<Object> actor = cluster().actor().isolated().spawn(Object::new);
        try {
            level = 100;
            assertEquals(101, actor.call(_ -> ++level).get());
            level = 0;
            assertEquals(
                    1,
                    cluster()
                            .task()
                            .env("WORKER", "other")
                            .submit(() -> ++level)
                            .get());
            level += 10;
            assertEquals(11, actor.call(_ -> ++level).get());
            level += 10;
            assertEquals(22, actor.call(_ -> ++level).get());
            assertEquals(
                    21,
                    cluster().task().env("WORKER", "new").submit(() -> ++level).get());
        } finally {
            actor.kill();
        }
    }

    static int tickets;

    static final class Booth {
        int sell() {
            return --tickets;
        }
    }

    @Test
    void aDetachedActorRefusesACallOnceTheDriverHasChangedItsCount() {
        tickets = 10;
        ActorHandle<Booth> actor = cluster().actor().detached().spawn(Booth::new);
        try {
            assertEquals(9, actor.call(Booth::sell).get());
            assertEquals(8, actor.call(Booth::sell).get());
            tickets += 5;
            String message = assertThrows(
                            TroupeException.class, () -> actor.call(Booth::sell).get())
                    .getMessage();
            assertTrue(message.contains("CountedStaticsTest.tickets"), message);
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
