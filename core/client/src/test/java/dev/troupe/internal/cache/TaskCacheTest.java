package dev.troupe.internal.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TaskCacheTest {
    @TempDir
    Path folder;

    private static String entry(int number) {
        return new CacheKeys().add("entry " + number).finish();
    }

    private static List<MemorySegment> results(String... texts) {
        return Stream.of(texts)
                .map(text -> MemorySegment.ofArray(text.getBytes(UTF_8)))
                .toList();
    }

    private static List<String> read(TaskCache cache, int number) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            return cache.read(entry(number), arena).stream()
                    .map(bytes -> new String(bytes.toArray(ValueLayout.JAVA_BYTE), UTF_8))
                    .toList();
        }
    }

    @Test
    void anEntryOfFormatTwoIsTheseBytes() throws IOException {
        new TaskCache(folder, 1 << 20).write(entry(1), results("ab", ""), "k");

        byte[] stored = Files.readAllBytes(folder.resolve(entry(1)));
        assertEquals(
                "54525043" + "00000002" + "00000003" + "0000000000000002" + "0000000000000000" + "0000000000000001"
                        + "61626b",
                HexFormat.of().formatHex(stored, 0, stored.length - Integer.BYTES));
        assertEquals(List.of("ab", ""), read(new TaskCache(folder, 1 << 20), 1));
    }

    @Test
    void anEntryThatIsCutShortOrChangedAnywhereIsRemovedAndNeverRead() throws IOException {
        TaskCache cache = new TaskCache(folder, 1 << 20);
        cache.write(entry(1), results("some", "bytes"), "k");
        Path file = folder.resolve(entry(1));
        byte[] whole = Files.readAllBytes(file);
        for (int at = 0; at < whole.length; at++) {
            byte[] changed = whole.clone();
            changed[at] ^= 1;
            for (byte[] damaged : List.of(changed, Arrays.copyOf(whole, at))) {
                Files.write(file, damaged);
                assertThrows(IOException.class, () -> read(cache, 1));
            }
            assertEquals(List.of(), read(cache, 1));
        }
    }

    @Test
    void aMissFindsTheDescriptionOfAnEarlierEntryForTheSameCall() throws IOException {
        new TaskCache(folder, 1 << 20).write(entry(1), results("value"), "its key");
        TaskCache later = new TaskCache(folder, 1 << 20);
        String sameCall = entry(1).substring(0, TaskKey.CALL_DIGITS) + entry(2).substring(TaskKey.CALL_DIGITS);

        assertEquals(Optional.of("its key"), later.describeNearest(sameCall));
        assertEquals(Optional.empty(), later.describeNearest(entry(2)));
    }

    @Test
    void anEntryOfANewerFormatIsLeftAsItIs() throws IOException {
        TaskCache cache = new TaskCache(folder, 1 << 20);
        byte[] newer = HexFormat.of().parseHex("5452504300000003ffff");
        Path file = Files.write(folder.resolve(entry(1)), newer);

        assertTrue(assertThrows(IOException.class, () -> read(cache, 1))
                .getMessage()
                .contains("newer release"));
        cache.write(entry(1), results("ours"), "k");

        assertArrayEquals(newer, Files.readAllBytes(file));
    }

    @Test
    void atItsLimitTheLeastRecentlyUsedEntriesGoAndNoOtherFile() throws IOException {
        TaskCache cache = new TaskCache(folder, 35_000);
        Path foreign = Files.writeString(folder.resolve("notes"), "x".repeat(50_000));
        String large = "x".repeat(10_000);
        for (int number = 1; number <= 3; number++) {
            cache.write(entry(number), results(large), "k");
            Files.setLastModifiedTime(folder.resolve(entry(number)), FileTime.fromMillis(1000L * number));
        }
        read(cache, 1);

        cache.write(entry(4), results(large), "k");
        assertThrows(IOException.class, () -> cache.write(entry(5), results(large.repeat(4)), "k"));

        assertEquals(
                List.of(1, 3, 4),
                IntStream.rangeClosed(1, 5)
                        .filter(number -> Files.exists(folder.resolve(entry(number))))
                        .boxed()
                        .toList());
        assertTrue(Files.exists(foreign));
    }
}
