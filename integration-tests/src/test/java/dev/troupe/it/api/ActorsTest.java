package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorBuilder;
import dev.troupe.ActorDiedException;
import dev.troupe.ActorHandle;
import dev.troupe.ActorPool;
import dev.troupe.CancelledException;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.TaskContext;
import dev.troupe.TaskFailedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ActorsTest extends OnEmbeddedCluster {
    static final class Log {
        private final List<Integer> entries = new ArrayList<>();

        int add(int entry) {
            entries.add(entry);
            return entries.size();
        }

        List<Integer> entries() {
            return entries;
        }
    }

    @Test
    void callsRunInTheOrderMade() {
        ActorHandle<Log> log = cluster().spawn(Log::new);
        IntStream.range(0, 10_000).forEach(i -> log.call(it -> it.add(i)));
        assertEquals(
                IntStream.range(0, 10_000).boxed().toList(),
                log.call(Log::entries).get());
    }

    @Test
    void aCallThatAwaitsAnArgumentHoldsBackOnlyItsOwnCaller() {
        Signal go = Signal.in(folder);
        ActorHandle<Log> log = cluster().spawn(Log::new);
        log.call(Log::add, cluster().submit(() -> {
            go.await();
            return 2;
        }));
        log.call(it -> it.add(3));

        cluster().submit(() -> log.call(it -> it.add(1)).get()).get();
        go.raise();
        assertEquals(List.of(1, 2, 3), log.call(Log::entries).get());
    }

    @Test
    void anActorOutlivesAFailedCallAndTheTaskThatMadeIt() {
        ActorHandle<Log> log =
                cluster().submit(() -> Cluster.current().spawn(Log::new)).get();
        assertThrows(TaskFailedException.class, log.call(it -> it.entries().getFirst())::get);
        assertEquals(1, log.call(it -> it.add(0)).get());
        assertEquals(log, cluster().submit(() -> log).get());
    }

    @Test
    void aConstructorThatThrowsFailsEveryCallWithTheCause() {
        ActorHandle<Log> broken = cluster().actor().cpus(1).restarts(3).spawn(() -> {
            throw new IOException("no model");
        });
        assertInstanceOf(
                IOException.class,
                assertThrows(ActorDiedException.class, broken.call(Log::entries)::get)
                        .getCause());
        assertMentions(assertThrows(ActorDiedException.class, broken.ready()::get), "no model");
    }

    @Test
    void anActorIsRestartedAsOftenAsItAsks() {
        ActorHandle<AtomicInteger> counter = cluster()
                .actor()
                .isolated()
                .restarts(1)
                .spawn(AtomicInteger::new, cluster().put(10));
        assertEquals(11, counter.call(AtomicInteger::incrementAndGet).get());

        assertThrows(ActorDiedException.class, counter.run(_ -> System.exit(1))::get);
        assertEquals(
                List.of(10, 1),
                counter.call(it -> List.of(it.get(), TaskContext.current().attempt()))
                        .get());

        assertThrows(ActorDiedException.class, counter.run(_ -> System.exit(3))::get);
        assertMentions(
                assertThrows(ActorDiedException.class, counter.call(AtomicInteger::get)::get), "exited with code 3");
    }

    @Test
    void callRetriesSendCallsAgainInOrder() {
        ActorHandle<Log> log =
                cluster().actor().isolated().restarts(1).callRetries(1).spawn(Log::new);
        log.call(it -> {
            if (TaskContext.current().attempt() == 0) {
                Runtime.getRuntime().halt(1);
            }
            return it.add(0);
        });
        IntStream.range(1, 100).forEach(i -> log.call(it -> it.add(i)));
        assertEquals(
                IntStream.range(0, 100).boxed().toList(), log.call(Log::entries).get());
    }

    @Test
    void concurrentCallsMeetInsideTheActor() {
        ActorHandle<CountDownLatch> meeting = cluster().actor().concurrency(3).spawn(() -> new CountDownLatch(3));
        List<Ref<Boolean>> calls = IntStream.range(0, 3)
                .mapToObj(_ -> meeting.call(latch -> {
                    latch.countDown();
                    return latch.await(1, TimeUnit.MINUTES);
                }))
                .toList();
        assertEquals(List.of(true, true, true), Ref.getAll(calls));
    }

    @Test
    void aBlockedActorLendsItsCpus() {
        ActorHandle<Log> log = cluster().actor().cpus(2).spawn(Log::new);
        assertEquals(4, log.call(_ -> Cluster.current().submit(() -> 4).get()).get());
        log.kill();
    }

    @Test
    void killFailsRunningQueuedAndLaterCallsAndSparesOtherActors() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal never = Signal.in(folder);
        ActorHandle<Log> other = cluster().spawn(Log::new);
        other.call(it -> it.add(1)).get();
        ActorHandle<Log> victim = cluster().actor().cpus(1).restarts(5).spawn(Log::new);
        Ref<Void> running = victim.run(_ -> {
            started.raise();
            never.await();
        });
        Ref<Integer> queued = victim.call(it -> it.add(1));
        started.await();

        victim.kill();
        for (Ref<?> call : List.of(running, queued, victim.ready())) {
            assertMentions(assertThrows(ActorDiedException.class, call::get), "killed");
        }
        Eventually.allIsFree(cluster());
        assertEquals(List.of(1), other.call(Log::entries).get());
    }

    @Test
    void aCancelledCallIsInterruptedAndTheActorGoesOn() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal never = Signal.in(folder);
        ActorHandle<Log> log = cluster().spawn(Log::new);
        Ref<Void> stuck = log.run(_ -> {
            started.raise();
            never.await();
        });
        Ref<Integer> queued = log.call(it -> it.add(1));
        started.await();

        queued.cancel();
        stuck.cancel();
        assertEquals(List.of(), log.call(Log::entries).get());
        assertThrows(CancelledException.class, stuck::get);
    }

    @Test
    void anActorWithNoHandleLeftGivesWayToWorkThatNeedsItsResources() {
        assertEquals(
                1,
                cluster().actor().cpus(2).spawn(Log::new).call(it -> it.add(1)).get());
        assertEquals(2, cluster().submit(() -> 2).get());
    }

    @Test
    void aNameIsUniqueUntilItsActorIsKilled() {
        ActorBuilder named = cluster().actor().named("unique log");
        ActorHandle<Log> first = named.spawn(Log::new);
        first.call(it -> it.add(1)).get();

        assertMentions(assertThrows(IllegalArgumentException.class, () -> named.spawn(Log::new)), "unique log");
        assertEquals(
                2,
                cluster()
                        .submit(() -> Cluster.current()
                                .findActor("unique log", Log.class)
                                .orElseThrow()
                                .call(it -> it.add(2))
                                .get())
                        .get());
        assertMentions(
                assertThrows(IllegalArgumentException.class, () -> cluster().findActor("unique log", String.class)),
                "Log",
                "String");

        first.kill();
        assertEquals(Optional.empty(), cluster().findActor("unique log", Log.class));
        assertMentions(assertThrows(ActorDiedException.class, first.call(Log::entries)::get), "killed");
        assertEquals(List.of(), named.spawn(Log::new).call(Log::entries).get());
        assertThrows(ActorDiedException.class, first.call(Log::entries)::get);
    }

    @Test
    void aDetachedActorIsAJobOfItsOwnAndIsRestartedByItsRecord() {
        ActorHandle<AtomicInteger> counter = cluster()
                .actor()
                .detached()
                .named("detached counter")
                .cpus(1)
                .restarts(1)
                .spawn(AtomicInteger::new, cluster().put(5));
        assertEquals(
                7,
                counter.call(AtomicInteger::addAndGet, cluster().submit(() -> 2))
                        .get());
        assertNotEquals(
                cluster().jobId(), counter.call(_ -> Cluster.current().jobId()).get());
        assertEquals(
                3, counter.call(_ -> Cluster.current().submit(() -> 3).get()).get());
        assertEquals(
                1_000_000,
                counter.call((_, bytes) -> bytes.clone(), cluster().put(new byte[1_000_000]))
                        .get()
                        .length);
        assertMentions(
                assertThrows(
                        SerializationException.class,
                        counter.call(_ -> Cluster.current().put(1))::get),
                "pass its value");

        assertThrows(ActorDiedException.class, counter.run(_ -> System.exit(1))::get);
        assertEquals(
                List.of(5, 1),
                counter.call(it -> List.of(it.get(), TaskContext.current().attempt()))
                        .get());

        counter.kill();
        assertEquals(Optional.empty(), cluster().findActor("detached counter", AtomicInteger.class));
    }

    @Test
    void aPoolMapsAnEndlessInputLazilyAndInOrder() {
        AtomicInteger read = new AtomicInteger();
        try (ActorPool<Log> pool = cluster().actor().cpus(0.5).pool(3, Log::new)) {
            Iterable<Integer> endless =
                    () -> Stream.generate(read::getAndIncrement).iterator();
            Iterator<Integer> squares =
                    pool.map(endless, (log, n) -> log.add(n) > 0 ? n * n : -1).iterator();

            for (int n = 0; n < 200; n++) {
                assertEquals(n * n, squares.next());
            }
            assertTrue(read.get() <= 200 + 3 * 8 + 1, "read ahead to " + read);
            for (ActorHandle<Log> member : pool.actors()) {
                assertFalse(member.call(Log::entries).get().isEmpty());
            }
        }
    }
}
