package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorBuilder;
import dev.troupe.ActorDiedException;
import dev.troupe.ActorHandle;
import dev.troupe.ActorPool;
import dev.troupe.Cluster;
import dev.troupe.Mapping;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskContext;
import dev.troupe.TaskFailedException;
import dev.troupe.WorkerLocal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

class WarmStateTest extends OnEmbeddedCluster {
    @Test
    void aWorkerLocalIsMadeOnceInEachWorkerAndClosedWithIt() {
        Path closed = folder.resolve("closed");
        try (Cluster own = Cluster.local(Resources.cpus(2))) {
            WorkerLocal<AutoCloseable> model = WorkerLocal.of(() -> () -> Files.createFile(closed));
            List<String> seen = own.map(
                            IntStream.range(0, 50).boxed(), _ -> pid() + " " + System.identityHashCode(model.get()))
                    .toList();
            assertEquals(1, Set.copyOf(seen).size());
            assertFalse(Files.exists(closed));
        }
        Eventually.holds("it is closed", () -> Files.exists(closed));
    }

    @Test
    void aPoolRetriesAnInputWhoseActorCrashedAndGivesUpOneThatAlwaysDoes() {
        Path crashed = folder.resolve("crashed");
        try (ActorPool<Object> pool = cluster().actor().pool(2, Object::new)) {
            List<Integer> inputs = IntStream.range(0, 20).boxed().toList();
            assertEquals(
                    inputs,
                    pool.map(inputs, (_, n) -> {
                                if (n == 7 && crashed.toFile().createNewFile()) {
                                    Runtime.getRuntime().halt(1);
                                }
                                return n;
                            })
                            .batch(2)
                            .toList());
            Mapping<Integer> poisoned = pool.map(List.of(0, 1, 2), (_, n) -> {
                if (n == 1) {
                    Runtime.getRuntime().halt(1);
                }
                return n;
            });
            assertMentions(assertThrows(ActorDiedException.class, poisoned::toList), "input 1:");
        }
    }

    @Test
    @Tag("slow")
    void aPoolGrowsWithItsBacklogAndShrinksWithout() {
        Signal running = Signal.in(folder);
        try (ActorPool<Object> pool = cluster().actor().pool(1, 2, Object::new)) {
            // The first input waits for one that only another actor can take.
            assertEquals(
                    6,
                    pool.map(IntStream.range(0, 6).boxed().toList(), (_, n) -> {
                                running.raise();
                                running.await(2);
                                return n;
                            })
                            .toList()
                            .size());
            assertEquals(2, pool.actors().size());
            Eventually.holds("it shrinks", () -> pool.actors().size() == 1);
        }
    }

    @Test
    void aPoolRetriesTheInputThatItReadAndAConstructorThatHasWorkedBefore() {
        Path crashed = folder.resolve("crashed");
        Path refused = folder.resolve("refused");
        int[] reused = new int[1];
        Iterable<int[]> inputs = () -> IntStream.range(0, 6)
                .mapToObj(i -> {
                    reused[0] = i;
                    return reused;
                })
                .iterator();
        try (ActorPool<String> pool = cluster().actor().pool(1, () -> {
            if (Files.exists(crashed) && refused.toFile().createNewFile()) {
                throw new IOException("not now");
            }
            return "";
        })) {
            assertEquals(
                    List.of(0, 1, 2, 3, 4, 5),
                    pool.map(inputs, (_, input) -> {
                                if (input[0] == 2 && crashed.toFile().createNewFile()) {
                                    Runtime.getRuntime().halt(1);
                                }
                                return input[0];
                            })
                            .toList());
        }
    }

    @Test
    void aNamedPoolIsFoundWithItsState() {
        ActorBuilder named = cluster().actor().named("warm").detached();
        try (ActorPool<AtomicInteger> first = named.findOrSpawnPool(AtomicInteger.class, 1, 1, AtomicInteger::new)) {
            assertEquals(
                    List.of(5), first.map(List.of(5), AtomicInteger::addAndGet).toList());
            assertEquals(
                    List.of(6),
                    named.findOrSpawnPool(AtomicInteger.class, 1, 1, AtomicInteger::new)
                            .map(List.of(1), AtomicInteger::addAndGet)
                            .toList());
        }
    }

    @Test
    void anActorTakesOtherCallsWhileItsStageIsOpen() {
        ActorHandle<CompletableFuture<String>> actor = cluster().spawn(CompletableFuture::new);
        Ref<String> awaited = actor.callAsync(future -> future);
        assertTrue(actor.call(future -> future.complete("later")).get());
        assertEquals("later", awaited.get());
        Ref<Object> failed = actor.callAsync(_ -> CompletableFuture.failedFuture(new IOException("no")));
        assertInstanceOf(
                IOException.class,
                assertThrows(TaskFailedException.class, failed::get).getCause());
        actor.kill();
    }

    @Test
    void retriesWaitLongerEachTime() {
        long began = System.nanoTime();
        Ref<Integer> third = cluster()
                .task()
                .retryOn(IOException.class)
                .backoff(Duration.ofMillis(200), Duration.ofSeconds(1))
                .submit(() -> {
                    if (TaskContext.current().attempt() < 2) {
                        throw new IOException("busy");
                    }
                    return 3;
                });
        assertEquals(3, third.get());
        assertTrue(System.nanoTime() - began >= Duration.ofMillis(600).toNanos());
    }

    @Test
    void theLoggingContextReachesTasksTheirChildrenAndCallsAndNoLaterOnes() {
        ActorHandle<Object> actor = cluster().spawn(Object::new);
        try (var _ = MDC.putCloseable("request", "r1")) {
            assertEquals(
                    "r1",
                    cluster()
                            .submit(() -> Cluster.current()
                                    .submit(() -> MDC.get("request"))
                                    .get())
                            .get());
            assertEquals("r1", actor.call(_ -> MDC.get("request")).get());
        }
        assertNull(cluster().submit(() -> MDC.get("request")).get());
        assertNull(actor.call(_ -> MDC.get("request")).get());
        actor.kill();
    }
}
