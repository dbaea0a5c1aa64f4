package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.CODEC;
import static dev.troupe.internal.codec.Codecs.copy;
import static dev.troupe.internal.codec.Codecs.copyThroughView;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Blob;
import dev.troupe.internal.codec.Codecs.Stored;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LargeValuesTest {
    @Test
    void arraysOfEverySizeArriveEqual() {
        Random random = new Random(1);
        List<Object> arrays = new ArrayList<>();
        for (int length : new int[] {0, 1, 1023, 1024, 8191, 8192, 100_000}) {
            byte[] bytes = new byte[length];
            random.nextBytes(bytes);
            arrays.addAll(List.of(
                    bytes,
                    random.doubles(length).toArray(),
                    "between",
                    random.ints(length).toArray(),
                    random.longs(length).toArray(),
                    "c".repeat(length).toCharArray(),
                    new boolean[length],
                    new float[][] {{length}},
                    new short[] {(short) length}));
        }

        assertArrayEquals(arrays.toArray(), copy(arrays.toArray()));
        assertArrayEquals(arrays.toArray(), copyThroughView(arrays.toArray()));
    }

    @Test
    void aLargeArrayIsAnAlignedPartAndIsNotCopied() {
        double[] array = new double[10_000];
        Encoded encoded = CODEC.encode(List.of("before", array));
        Stored stored = new Stored(encoded);
        CODEC.decode(stored);

        assertSame(array, encoded.parts().get(1).heapBase().orElseThrow());
        assertEquals(0, encoded.parts().getFirst().byteSize() % 64);
        assertEquals(0, stored.retains);
    }

    @Test
    void segmentsAndBuffersAreReadInPlace() {
        MemorySegment segment = MemorySegment.ofArray(new double[] {1, 2, 3});
        ByteBuffer buffer = ByteBuffer.allocate(20_000)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(4, 9)
                .position(4);
        Stored stored = new Stored(CODEC.encode(List.of(segment, buffer)));

        List<?> inPlace = (List<?>) CODEC.decode(stored);

        for (List<?> read : List.of(inPlace, copy(List.of(segment, buffer)))) {
            assertEquals(3, ((MemorySegment) read.get(0)).getAtIndex(ValueLayout.JAVA_DOUBLE, 2));
            assertTrue(((MemorySegment) read.get(0)).isReadOnly());
            assertEquals(9, ((ByteBuffer) read.get(1)).getInt(4));
            assertEquals(buffer, read.get(1));
            assertTrue(((ByteBuffer) read.get(1)).isReadOnly());
        }
        assertTrue(
                stored.memory.asOverlappingSlice((MemorySegment) inPlace.get(0)).isPresent());
        assertEquals(1, stored.retains);
        assertEquals(4, buffer.position());
    }

    @Test
    void aSegmentOfAClosedArenaIsRefused() {
        MemorySegment segment;
        try (Arena arena = Arena.ofConfined()) {
            segment = arena.allocate(100_000);
        }

        assertTrue(UserValuesTest.refusal(segment).contains("closed"));
    }

    @Test
    void aFileArrivesAsABlobThatCanTravelOn(@TempDir Path folder) throws IOException {
        for (String text : List.of("", "line\n".repeat(10_000))) {
            Path file = Files.writeString(folder.resolve("in" + text.length()), text);

            Blob blob = copy((Blob) CODEC.decode(new Stored(CODEC.encodeFile(file))));
            blob.copyTo(folder.resolve("out"));

            assertEquals(text.length(), blob.size());
            assertEquals(text, new String(blob.open().readAllBytes(), UTF_8));
            assertEquals(text, Files.readString(folder.resolve("out")));
        }
    }

    @Test
    void aMissingFileOrAFolderIsNamed(@TempDir Path folder) {
        for (Path path : List.of(folder, folder.resolve("missing"))) {
            Exception failure = assertThrows(UncheckedIOException.class, () -> CODEC.encodeFile(path));
            assertTrue(failure.getMessage().contains(path.toString()));
        }
    }

    /** The file is sparse, and only the pages around the segment are touched. */
    @Test
    void whatFollowsASegmentOfOver2GiBIsRead(@TempDir Path folder) throws IOException {
        long size = 5L << 30;
        try (Arena arena = Arena.ofConfined();
                FileChannel file = FileChannel.open(
                        folder.resolve("sparse"),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE)) {
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, size + 4096, arena);
            Encoded encoded = CODEC.encode(List.of(mapped.asSlice(0, size), "after"));
            MemorySegment last = encoded.parts().getLast();
            mapped.copyFrom(encoded.parts().getFirst());
            mapped.asSlice(encoded.size() - last.byteSize()).copyFrom(last);

            List<?> read = (List<?>) CODEC.decode(new Stored(mapped.asSlice(0, encoded.size())));

            assertEquals(size, ((MemorySegment) read.get(0)).byteSize());
            assertEquals("after", read.get(1));
        }
    }
}
