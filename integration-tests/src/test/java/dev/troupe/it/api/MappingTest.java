package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorPool;
import dev.troupe.CancelledException;
import dev.troupe.Mapping;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.Task1;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskFailedException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;

class MappingTest extends OnEmbeddedCluster {
    @Test
    void resultsComeInTheOrderOfTheInputsThoughTheFirstFinishesLast() {
        Signal others = Signal.in(folder);

        Mapping<Integer> doubled = cluster().map(List.of(0, 1, 2, 3), n -> {
            if (n == 0) {
                others.await(3);
            } else {
                others.raise();
            }
            return 2 * n;
        });

        assertEquals(List.of(0, 2, 4, 6), doubled.toList());
    }

    @Test
    void aListThatIsRefilledAfterTheCallGivesTheInputsThatItHad() {
        List<Integer> buffer = new ArrayList<>(List.of(1, 2));
        Mapping<Integer> squares = cluster().map(buffer, n -> n * n);

        buffer.clear();

        assertEquals(List.of(1, 4), squares.toList());
    }

    @Test
    void anEndlessStreamIsReadOnlyAsFarAheadAsTheBound() {
        AtomicInteger read = new AtomicInteger();
        Mapping<Integer> squares = cluster()
                .map(Stream.generate(read::getAndIncrement), n -> n * n)
                .inFlight(4);
        assertEquals(0, read.get());

        try (Stream<Integer> results = squares.stream()) {
            assertEquals(List.of(0, 1, 4), results.limit(3).toList());
        }

        assertEquals(2 + 4, read.get());
    }

    @Test
    void closingTheStreamCancelsWhatRunsAndClosesTheInputs() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal never = Signal.in(folder);
        AtomicBoolean closed = new AtomicBoolean();

        try (Stream<Integer> results = cluster()
                .map(Stream.of(0, 1).onClose(() -> closed.set(true)), n -> {
                    if (n == 1) {
                        started.raise();
                        never.await();
                    }
                    return n;
                })
                .stream()) {
            assertEquals(0, results.iterator().next());
            started.await();
        }

        assertTrue(closed.get());
        Eventually.allIsFree(cluster());
    }

    @Test
    void aFailureComesAfterTheResultsBeforeItAndEndsThePass() {
        Iterator<Integer> results = cluster().map(List.of(1, 0, 2), n -> 2 / n).iterator();

        assertEquals(2, results.next());
        TaskFailedException failure = assertThrows(TaskFailedException.class, results::next);
        assertInstanceOf(ArithmeticException.class, failure.getCause());
        assertMentions(failure, "MappingTest.java");
        assertFalse(results.hasNext());
    }

    @Test
    void anInputThatCannotTravelLosesNoResultBeforeIt() {
        Iterator<String> results = cluster()
                .map(List.<Object>of("fine", Thread.currentThread()), Object::toString)
                .iterator();

        assertEquals("fine", results.next());
        assertThrows(SerializationException.class, results::next);
    }

    @Test
    void capturesAreCopiedWhenMapIsCalledAndStillKnowTheInputs() {
        List<Object> keys = List.of(new Object(), new Object());
        double[] large = new double[20_000];
        Map<Object, Integer> table = new HashMap<>(Map.of(keys.get(0), 1, keys.get(1), 2));
        try (ActorPool<Object> pool = cluster().actor().cpus(0).pool(1, Object::new)) {
            Mapping<Double> tasks = cluster().map(keys, key -> table.get(key) + large[0]);
            Iterable<Double> calls = pool.map(keys, (_, key) -> table.get(key) + large[0]);

            large[0] = 100;
            table.clear();

            assertEquals(List.of(1.0, 2.0), tasks.toList());
            assertIterableEquals(List.of(1.0, 2.0), calls);
        }
        Thread thread = Thread.currentThread();
        assertThrows(SerializationException.class, () -> cluster().map(keys, _ -> thread.getName()));
    }

    @Test
    void tasksMapTooAndNullsPass() {
        Ref<List<String>> nested = cluster()
                .task()
                .cpus(2)
                .submit(() -> dev.troupe.Cluster.current()
                        .map(List.of(1, 2), n -> n == 1 ? null : "two")
                        .toList());

        assertEquals(java.util.Arrays.asList(null, "two"), nested.get());
        assertThrows(
                IllegalArgumentException.class,
                () -> cluster().map(List.of(1), n -> n).inFlight(0));
    }

    @Test
    void fiveThousandVirtualThreadsWaitAtOnceAndAnInterruptEndsOnlyOne() throws Exception {
        Signal go = Signal.in(folder);
        Ref<Integer> gate = cluster().submit(() -> {
            go.await();
            return 1;
        });
        AtomicInteger submitted = new AtomicInteger();
        List<Future<Integer>> sums = new ArrayList<>();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, 5000)
                    .forEach(n -> sums.add(threads.submit(() -> {
                        Ref<Integer> sum = cluster().submit(one -> one + n, gate);
                        submitted.incrementAndGet();
                        return sum.get();
                    })));
            // A wait that kept its carrier thread would keep most from ever starting.
            Eventually.holds("all wait", () -> submitted.get() == 5000);
            CompletableFuture<Integer> interrupted = new CompletableFuture<>();
            Thread.startVirtualThread(() -> interrupted.completeAsync(gate::get, Runnable::run))
                    .interrupt();
            assertInstanceOf(
                    CancelledException.class,
                    interrupted.handle((_, e) -> e.getCause()).join());
            go.raise();
        }
        for (int n = 0; n < sums.size(); n++) {
            assertEquals(n + 1, sums.get(n).get());
        }
    }

    @Test
    void unorderedResultsPassASlowOne() {
        Signal taken = Signal.in(folder);
        Iterator<Integer> results = cluster()
                .map(List.of(0, 1), n -> {
                    if (n == 0) {
                        taken.await();
                    }
                    return n;
                })
                .unordered()
                .iterator();
        assertEquals(1, results.next());
        taken.raise();
        assertEquals(0, results.next());
    }

    @Test
    void batchesKeepTheirOrderChainByRefsAndNameTheInputThatFails() {
        List<Integer> inputs = IntStream.range(0, 23).boxed().toList();
        Iterable<Ref<Integer>> doubled =
                cluster().map(inputs, n -> 2 * n).batch(5).refs();
        assertEquals(inputs, cluster().map(doubled, n -> n.get() / 2).batch(4).toList());
        assertMentions(
                assertThrows(
                        TaskFailedException.class,
                        cluster().map(inputs, n -> 1 / (n - 13)).batch(5)::toList),
                "input 13:");
    }

    @Test
    void aCachedBatchRunsAgainForAnotherInput() {
        TaskBuilder cached = cluster().task().cached("1");
        String salt = UUID.randomUUID().toString();
        Task1<Integer, String> stamp = n -> n + salt + Math.random();
        List<String> first = cached.map(List.of(1, 2, 3, 4), stamp).batch(2).toList();
        List<String> second = cached.map(List.of(1, 2, 3, 5), stamp).batch(2).toList();
        assertEquals(first.subList(0, 2), second.subList(0, 2));
        assertTrue(second.getLast().startsWith("5"));
    }

    @Test
    void aLoopThatIsLeftCancelsTheRestOnceItIsCollected() {
        Signal never = Signal.in(folder);
        assertEquals(
                0,
                cluster()
                        .map(List.of(0, 1, 2), n -> {
                            if (n > 0) {
                                never.await();
                            }
                            return n;
                        })
                        .iterator()
                        .next());
        Eventually.holds("the tasks end", () -> {
            System.gc();
            return cluster().nodes().stream().allMatch(node -> node.available().equals(node.total()));
        });
    }

    static final Object NONE = new Object();

    @Test
    void aBatchCopiesInputsAndResultsThatAreOneObjectAndKeepsWhatIsShared() {
        int[] reused = new int[1];
        Iterable<int[]> inputs = () -> IntStream.range(0, 4)
                .mapToObj(i -> {
                    reused[0] = i;
                    return reused;
                })
                .iterator();
        int[] buffer = new int[1];
        Mapping<int[]> squares = cluster()
                .map(inputs, input -> {
                    buffer[0] = input[0] * input[0];
                    return buffer;
                })
                .batch(3);
        assertEquals(List.of(0, 1, 4, 9), squares.stream().map(each -> each[0]).toList());
        assertEquals(
                List.of(0, 1, 4, 9),
                StreamSupport.stream(squares.refs().spliterator(), false)
                        .map(each -> each.get()[0])
                        .toList());

        Object key = new Object();
        Map<Object, String> table = Map.of(key, "found");
        assertEquals(
                List.of("found", "found"),
                cluster()
                        .map(List.of(key, key), each -> table.get(each))
                        .batch(2)
                        .toList());
        assertEquals(
                Arrays.asList(NONE, null),
                cluster()
                        .map(List.of(NONE, key), each -> NONE.equals(each) ? NONE : null)
                        .batch(2)
                        .toList());
    }
}
