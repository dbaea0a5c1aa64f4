package dev.troupe.it.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.storage.FencedLog;
import dev.troupe.internal.storage.Storage;
import dev.troupe.internal.storage.StorageLocation;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every kind of storage does. */
abstract class StorageContract {
    Storage storage;

    /** Returns a place that no other test has. */
    abstract StorageLocation fresh();

    @BeforeEach
    void open() throws IOException {
        storage = fresh().open();
    }

    @AfterEach
    void close() {
        storage.close();
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    void write(String name, String text) throws IOException {
        storage.write(name, List.of(MemorySegment.ofArray(bytes(text))));
    }

    Optional<String> read(String name) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            return storage.read(name, arena).map(found -> new String(found.toArray(ValueLayout.JAVA_BYTE), UTF_8));
        }
    }

    List<String> names(String folder) throws IOException {
        return storage.list(folder).stream().map(Storage.Item::name).toList();
    }

    static List<String> replay(FencedLog log) throws IOException {
        List<String> batches = new ArrayList<>();
        log.replay((_, batch) -> batches.add(new String(batch, UTF_8)));
        return batches;
    }

    @Test
    void aWriterThatAppendsNothingStillLearnsThatItIsFenced() throws IOException {
        try (FencedLog old = storage.takeOver("log", FencedLog.NEXT_EPOCH)) {
            replay(old);
            old.checkHeld();
            try (FencedLog next = storage.takeOver("log", FencedLog.NEXT_EPOCH)) {
                replay(next);
                next.append(bytes("new"));
                assertThrows(FencedException.class, old::checkHeld);
                next.checkHeld();
            }
        }
    }

    @Test
    void objectsAreReplacedListedAndDeleted() throws IOException {
        assertEquals(List.of(), names(""));
        write("a/b/c d+%&é", "old");
        write("a/b/c d+%&é", "newer");
        write("a/empty", "");
        write("ab", "beside");

        assertEquals(Optional.of("newer"), read("a/b/c d+%&é"));
        assertEquals(Optional.of(""), read("a/empty"));
        assertEquals(Optional.empty(), read("a/none"));
        assertEquals(List.of("a/b/c d+%&é", "a/empty"), names("a"));
        assertEquals(
                List.of(5L, 0L, 6L),
                storage.list("").stream().map(Storage.Item::bytes).toList());
        assertEquals(List.of(), names("ab"));

        storage.delete("a");
        storage.delete("never");
        assertEquals(List.of("ab"), names(""));
        storage.delete("ab");
        assertEquals(List.of(), names(""));
        assertThrows(IllegalArgumentException.class, () -> read("../outside"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLargeObjectIsItsPartsInOrder(boolean confined) throws IOException {
        long[] numbers = new Random(1).longs(2_200_000).toArray();
        try (Arena arena = confined ? Arena.ofConfined() : Arena.ofShared()) {
            MemorySegment body = MemorySegment.ofArray(numbers);
            storage.write("large", List.of(arena.allocateFrom("ab"), MemorySegment.ofArray(new byte[0]), body));

            MemorySegment found = storage.read("large", arena).orElseThrow();
            assertEquals("ab", found.getString(0));
            assertEquals(-1, found.asSlice(3).mismatch(body));
        }
    }

    @Test
    void aLaterWriterFencesAnEarlierAndReadsWhatItWrote() throws IOException {
        try (FencedLog first = storage.takeOver("log", 3)) {
            assertEquals(List.of(), replay(first));
            long position = first.append(bytes("a"));
            assertTrue(first.append(bytes("")) > position);
            assertThrows(FencedException.class, () -> storage.takeOver("log", 2));
            first.append(bytes("b"));

            try (FencedLog second = storage.takeOver("log", 3)) {
                assertThrows(FencedException.class, () -> first.append(bytes("late")));
                second.append(bytes("c"));
                assertEquals(List.of("a", "", "b"), replay(second));
                assertArrayEquals(bytes("a"), second.read(position));
            }
        }
        try (FencedLog third = storage.takeOver("log", FencedLog.NEXT_EPOCH)) {
            assertEquals(List.of("a", "", "b", "c"), replay(third));
            assertThrows(FencedException.class, () -> storage.takeOver("log", 3));
        }
    }

    @Test
    void aBusyWriterIsTakenOverWithNothingLost() throws Exception {
        Queue<String> acknowledged = new ConcurrentLinkedQueue<>();
        CountDownLatch busy = new CountDownLatch(5);
        try (FencedLog first = storage.takeOver("log", 1);
                ExecutorService threads = Executors.newSingleThreadExecutor()) {
            Future<FencedException> end = threads.submit(() -> assertThrows(FencedException.class, () -> {
                for (int i = 0; ; i++) {
                    first.append(bytes("" + i));
                    acknowledged.add("" + i);
                    busy.countDown();
                }
            }));
            busy.await();
            try (FencedLog second = storage.takeOver("log", 2)) {
                end.get();
                assertEquals(List.copyOf(acknowledged), replay(second).subList(0, acknowledged.size()));
            }
        }
    }

    @Test
    void droppingFreesRoom() throws IOException {
        long kept;
        try (FencedLog paused = storage.takeOver("log", 1);
                FencedLog log = storage.takeOver("log", 2)) {
            log.append(new byte[9 << 20]);
            kept = log.append(bytes("kept"));
            log.dropBefore(kept);

            assertThrows(FencedException.class, () -> paused.append(bytes("late")));
        }
        assertTrue(storage.list("log").stream().mapToLong(Storage.Item::bytes).sum() < 1 << 20);
        try (FencedLog log = storage.takeOver("log", 2)) {
            assertEquals(List.of("kept"), replay(log));
            assertArrayEquals(bytes("kept"), log.read(kept));
        }
    }

    @Test
    void deletingALogFencesItsWriter() throws IOException {
        try (FencedLog log = storage.takeOver("job/log", 7)) {
            log.append(bytes("a"));
            storage.delete("job");

            assertThrows(FencedException.class, () -> log.append(bytes("b")));
        }
        assertEquals(List.of(), names(""));
        try (FencedLog log = storage.takeOver("job/log", 1)) {
            assertEquals(List.of(), replay(log));
        }
    }

    @Test
    void manySmallBatchesKeepTheirPositions() throws IOException {
        Map<Long, String> written = new LinkedHashMap<>();
        try (FencedLog log = storage.takeOver("log", 1)) {
            for (int i = 0; i < 300; i++) {
                written.put(log.append(bytes("batch " + i)), "batch " + i);
            }
        }
        try (FencedLog log = storage.takeOver("log", 1)) {
            Map<Long, String> found = new LinkedHashMap<>();
            log.replay((position, batch) -> found.put(position, new String(batch, UTF_8)));

            assertEquals(List.copyOf(written.entrySet()), List.copyOf(found.entrySet()));
            assertArrayEquals(
                    bytes("batch 17"), log.read(List.copyOf(written.keySet()).get(17)));
        }
    }
}
