package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.RefStream;
import dev.troupe.TaskContext;
import dev.troupe.TaskFailedException;
import dev.troupe.pekko.TroupeStreams;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.stream.javadsl.Sink;
import org.junit.jupiter.api.Test;

class StreamsTest extends OnEmbeddedCluster {
    private static <T> List<T> all(Iterable<T> values) {
        return StreamSupport.stream(values.spliterator(), false).toList();
    }

    private static RefStream<Integer> upTo(int count) {
        return cluster().submitStream(out -> IntStream.range(0, count).forEach(out::emit));
    }

    @Test
    void eachValueArrivesAtOnceAndAFailureComesAfterThem() {
        Signal read = Signal.in(folder);
        Iterator<String> values = cluster()
                .<String>submitStream(out -> {
                    out.emit("first");
                    read.await();
                    out.emit(null);
                    throw new IOException("no more");
                })
                .iterator();
        assertEquals("first", values.next());
        read.raise();
        assertNull(values.next());
        assertMentions(assertThrows(TaskFailedException.class, values::hasNext), "no more");
    }

    @Test
    void closingCancelsAnEndlessProducer() {
        try (RefStream<Integer> numbers = upTo(Integer.MAX_VALUE)) {
            assertEquals(0, numbers.iterator().next());
        }
        Eventually.allIsFree(cluster());
    }

    /** The first attempt emits 0 to 4, and crashes once they have been read. */
    private Iterator<Integer> crashedAfterFive(List<Integer> ofTheRetry) {
        Signal read = Signal.in(folder);
        Iterator<Integer> values = cluster()
                .<Integer>submitStream(out -> {
                    if (TaskContext.current().attempt() == 0) {
                        IntStream.range(0, 5).forEach(out::emit);
                        read.await();
                        Runtime.getRuntime().halt(1);
                    }
                    ofTheRetry.forEach(out::emit);
                })
                .iterator();
        IntStream.range(0, 5).forEach(i -> assertEquals(i, values.next()));
        read.raise();
        return values;
    }

    @Test
    void aRetryGoesOnWithNoGapAndNoRepeat() {
        Iterator<Integer> rest = crashedAfterFive(List.of(0, 1, 2, 3, 4, 5, 6));
        assertEquals(List.of(5, 6), all(() -> rest));
    }

    @Test
    void aRetryThatEmitsOtherValuesOrFewerIsAnError() {
        assertMentions(
                assertThrows(TaskFailedException.class, crashedAfterFive(List.of(0, 9, 2, 3, 4, 5))::hasNext),
                "has emitted others");
        assertMentions(
                assertThrows(TaskFailedException.class, crashedAfterFive(List.of(0, 1))::hasNext), "has ended after 2");
    }

    @Test
    void aRetryThatEmitsOtherRefsIsAnError() {
        Signal read = Signal.in(folder);
        Iterator<Ref<Integer>> refs = cluster()
                .task()
                .retryOn(IOException.class)
                .<Ref<Integer>>submitStream(out -> {
                    out.emit(Cluster.current().put(TaskContext.current().attempt()));
                    read.await();
                    if (TaskContext.current().attempt() == 0) {
                        throw new IOException("again");
                    }
                })
                .iterator();
        assertEquals(0, refs.next().get());
        read.raise();
        assertMentions(assertThrows(TaskFailedException.class, refs::hasNext), "has emitted others");
    }

    @Test
    void aTaskReadsOnFromWhereTheDriverWasAndAfterItsOwnCrashToo() {
        RefStream<Integer> numbers = upTo(20_000);
        assertEquals(0, numbers.iterator().next());
        Ref<List<Integer>> rest = cluster().submit(() -> {
            List<Integer> read = all(numbers);
            if (TaskContext.current().attempt() == 0) {
                Runtime.getRuntime().halt(1);
            }
            return read;
        });
        assertEquals(IntStream.range(1, 20_000).boxed().toList(), rest.get());
    }

    @Test
    void anActorsMethodEmitsAndItsValuesGoOnAsRefs() {
        ActorHandle<StringBuilder> text = cluster().spawn(() -> new StringBuilder("abc"));
        RefStream<byte[]> blocks = text.callStream(
                (letters, out) -> letters.chars().forEach(letter -> out.emit(new byte[letter * 10_000])));
        assertEquals(
                List.of(970_000, 980_000, 990_000),
                cluster().map(blocks.refs(), block -> block.get().length).toList());
        text.kill();
    }

    @Test
    void aStreamIsAPekkoSource() throws Exception {
        ActorSystem system = ActorSystem.create();
        try {
            assertEquals(
                    List.of(0, 1, 2),
                    TroupeStreams.source(upTo(Integer.MAX_VALUE))
                            .take(3)
                            .runWith(Sink.seq(), system)
                            .toCompletableFuture()
                            .get());
            Eventually.allIsFree(cluster());
        } finally {
            system.terminate();
            system.getWhenTerminated().toCompletableFuture().get();
        }
    }
}
