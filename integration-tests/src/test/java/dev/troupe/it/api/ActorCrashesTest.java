package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorDiedException;
import dev.troupe.ActorHandle;
import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ActorCrashesTest extends OnEmbeddedCluster {
    static class Account implements Checkpointed<long[]> {
        final CountDownLatch opened = new CountDownLatch(1);
        long[] state;
        int saves;
        boolean failsToSave;

        Account(int size) {
            state = new long[size];
        }

        @Override
        public long[] save() {
            saves++;
            if (failsToSave) {
                throw new IllegalStateException("the books are open");
            }
            return state;
        }

        @Override
        public void restore(long[] saved) {
            state = saved;
        }
    }

    static final class Cache extends Account implements Checkpointed.Lossy<long[]> {
        Cache() {
            super(1);
        }
    }

    private static void crash(ActorHandle<?> actor) {
        assertThrows(
                ActorDiedException.class, actor.run(_ -> Runtime.getRuntime().halt(1))::get);
    }

    @ParameterizedTest
    @CsvSource({"false, 1", "true, 1", "true, 700000"})
    void anActorRestartsFromTheLastCallThatWasAnsweredAndSavesForManyAtOnce(boolean detached, int size) {
        var builder = cluster().actor().restarts(2);
        ActorHandle<Account> account = (detached ? builder.detached() : builder).spawn(() -> new Account(size));
        List<Ref<Long>> deposits = IntStream.range(0, 2000)
                .mapToObj(_ -> account.call(a -> ++a.state[0]))
                .toList();
        assertEquals(2000, Ref.getAll(deposits).getLast());
        int saves = account.call(a -> a.saves).get();
        assertTrue(saves < 1000, saves + " saves");

        crash(account);
        crash(account);
        assertEquals(2000, account.call(a -> a.state[0]).get());
        account.kill();
    }

    @Test
    void anActorWhoseSaveFailedDiesRatherThanGoBack() {
        ActorHandle<Account> account = cluster().actor().restarts(2).spawn(() -> new Account(1));
        account.run(a -> a.state[0] = 6).get();
        account.run(a -> a.failsToSave = true).get();
        crash(account);
        assertMentions(
                assertThrows(ActorDiedException.class, account.call(a -> a.state[0])::get),
                "latest state",
                "the books are open");
    }

    @Test
    void aResultIsNotHeldBackByACallThatWaitsForItsCaller() {
        ActorHandle<Account> account =
                cluster().actor().restarts(1).concurrency(2).spawn(() -> new Account(1));
        Ref<Void> waiting = account.run(a -> a.opened.await());
        assertEquals(1, account.call(a -> ++a.state[0]).get());
        account.run(a -> a.opened.countDown()).get();
        waiting.get();
        assertEquals(2, account.call(a -> ++a.state[0]).get());
        crash(account);
        assertEquals(2, account.call(a -> a.state[0]).get());
        account.kill();
    }

    @Test
    void aLossyActorIsNotAskedToSaveAndRestartsAfresh() {
        ActorHandle<Cache> cache = cluster().actor().restarts(1).spawn(Cache::new);
        cache.run(c -> c.state[0] = 6).get();
        assertEquals(0, cache.call(c -> c.saves).get());
        crash(cache);
        assertEquals(0, cache.call(c -> c.state[0]).get());
        cache.kill();
    }

    @Test
    void anActorThatCrashesAgainAndAgainUsesUpNoRestartOfItsNeighbour() {
        ActorHandle<AtomicInteger> innocent = cluster().actor().restarts(1).spawn(AtomicInteger::new);
        innocent.ready().get();
        ActorHandle<Object> guilty = cluster().actor().restarts(2).spawn(() -> {
            Runtime.getRuntime().halt(1);
            return new Object();
        });
        assertThrows(ActorDiedException.class, guilty.ready()::get);

        crash(innocent);
        assertEquals(1, innocent.call(AtomicInteger::incrementAndGet).get());
        innocent.kill();
    }

    @Test
    void aKilledActorThatIgnoresInterruptsEndsAndItsNeighbourKeepsItsState() throws InterruptedException {
        ActorHandle<Account> neighbour = cluster().actor().restarts(1).spawn(() -> new Account(1));
        neighbour.run(a -> a.state[0] = 6).get();
        ActorHandle<Object> stubborn = cluster().spawn(Object::new);
        long jvm = stubborn.call(_ -> pid()).get();
        Signal started = Signal.in(folder);
        Signal never = Signal.in(folder);
        var _ = stubborn.run(_ -> {
            started.raise();
            never.awaitStubbornly();
        });
        started.await();

        stubborn.kill();

        Eventually.holds("its JVM has ended", () -> ProcessHandle.of(jvm).isEmpty());
        assertNotEquals(jvm, neighbour.call(_ -> pid()).get());
        crash(neighbour);
        assertEquals(6, neighbour.call(a -> a.state[0]).get());
        neighbour.kill();
    }

    @Test
    void aKilledActorBesideOneThatCannotMoveIsCutOffAndSuspendedAndItsJvmEndsWithThatOne() throws InterruptedException {
        ActorHandle<AtomicInteger> neighbour = cluster().actor().restarts(1).spawn(() -> new AtomicInteger());
        neighbour.run(n -> n.set(6)).get();
        ActorHandle<Object> stubborn = cluster().actor().cpus(1).spawn(Object::new);
        long jvm = stubborn.call(_ -> pid()).get();
        Signal started = Signal.in(folder);
        Signal refused = Signal.in(folder);
        Signal never = Signal.in(folder);
        Cluster cluster = cluster();
        Ref<Void> call = stubborn.run(_ -> {
            started.raise();
            while (true) {
                try {
                    var _ = Thread.interrupted();
                    neighbour.call(AtomicInteger::get).get();
                } catch (ActorDiedException e) {
                    break;
                } catch (RuntimeException interrupted) {
                    // It ignores that.
                }
            }
            assertThrows(ActorDiedException.class, neighbour::kill);
            assertThrows(ActorDiedException.class, () -> cluster.submit(() -> 1));
            Thread.currentThread().setName("stubborn");
            refused.raise();
            never.awaitStubbornly();
        });
        started.await();

        stubborn.kill();

        assertThrows(ActorDiedException.class, call::get);
        refused.await();
        Eventually.holds(
                "its thread is suspended",
                () -> neighbour
                        .call(_ -> Stream.of(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false))
                                .anyMatch(thread -> thread.getThreadName().equals("stubborn") && thread.isSuspended()))
                        .get());
        Eventually.holds("new actors go elsewhere", () -> {
            ActorHandle<Object> newcomer = cluster.spawn(Object::new);
            long home = newcomer.call(_ -> pid()).get();
            newcomer.kill();
            return home != jvm;
        });
        assertEquals(
                List.of(6L, jvm),
                neighbour.call(n -> List.of((long) n.get(), pid())).get());
        neighbour.kill();
        Eventually.holds("its JVM has ended", () -> ProcessHandle.of(jvm).isEmpty());
    }

    private static final ReentrantLock SHARED = new ReentrantLock();

    @Test
    void aKilledActorThatKeepsALockFromItsNeighbourEndsWithItsJvmAndUsesUpNoRestart() throws InterruptedException {
        ActorHandle<AtomicInteger> neighbour = cluster().actor().restarts(1).spawn(() -> new AtomicInteger());
        ActorHandle<Object> stubborn = cluster().spawn(Object::new);
        long jvm = stubborn.call(_ -> pid()).get();
        assertEquals(jvm, neighbour.call(_ -> pid()).get());
        Signal started = Signal.in(folder);
        Signal never = Signal.in(folder);
        var _ = stubborn.run(_ -> {
            SHARED.lock();
            try {
                started.raise();
                never.awaitStubbornly();
            } finally {
                SHARED.unlock();
            }
        });
        started.await();
        Ref<Void> blocked =
                neighbour.run(_ -> Thread.startVirtualThread(SHARED::lock).join());

        stubborn.kill();

        assertMentions(assertThrows(ActorDiedException.class, blocked::get), "a killed actor ran on", "a lock");
        crash(neighbour);
        assertNotEquals(jvm, neighbour.call(_ -> pid()).get());
        neighbour.kill();
    }
}
