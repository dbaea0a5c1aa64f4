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
import dev.troupe.TaskFailedException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
}
