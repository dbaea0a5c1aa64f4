package dev.troupe.internal.program;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;

/** Reads the data of a process that is held. */
final class ProcessMemory implements AutoCloseable {
    /** Each piece of a scan begins with so many of the last one's bytes. */
    private static final int OVERLAP = 64;

    private static final int PIECE = 1 << 20;
    private static final int PRESENT_OR_SWAPPED = 62;

    private final Path folder;
    private final RandomAccessFile memory;

    ProcessMemory(long pid) throws IOException {
        folder = Path.of("/proc/" + pid);
        memory = new RandomAccessFile(folder.resolve("mem").toFile(), "r");
    }

    /** What cannot be read is zero. */
    ByteBuffer read(long address, int length) {
        byte[] bytes = new byte[length];
        fill(memory, address, bytes, length);
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }

    long longAt(long address) {
        return read(address, Long.BYTES).getLong();
    }

    /** Passes on, with its address, each piece of the writable memory below a limit that is in use and maps no ordinary file. */
    void scan(long below, ObjLongConsumer<ByteBuffer> reader) throws IOException {
        byte[] bytes = new byte[PIECE + OVERLAP];
        try (RandomAccessFile pages =
                new RandomAccessFile(folder.resolve("pagemap").toFile(), "r")) {
            long pageBytes = Libc.GETPAGESIZE.call();
            for (String line : Files.readAllLines(folder.resolve("maps"), StandardCharsets.ISO_8859_1)) {
                if (!line.matches("[0-9a-f]{1,15}-\\S+ rw[^/]*(/(memfd:)?(java_heap|anon_hugepage).*)?")) {
                    continue;
                }
                String[] range = line.split("[- ]", 3);
                long end = Math.min(Long.parseLong(range[1], 16), below);
                for (long at = Long.parseLong(range[0], 16); at < end; at += PIECE) {
                    int length = (int) Math.min(bytes.length, end - at);
                    if (isInUse(pages, at / pageBytes, (int) Math.ceilDiv(length, pageBytes))) {
                        int got = fill(memory, at, bytes, length);
                        reader.accept(ByteBuffer.wrap(bytes, 0, got).order(ByteOrder.nativeOrder()), at);
                    }
                }
            }
        }
    }

    private static boolean isInUse(RandomAccessFile pages, long first, int count) {
        ByteBuffer flags = ByteBuffer.allocate(count * Long.BYTES).order(ByteOrder.nativeOrder());
        return fill(pages, first * Long.BYTES, flags.array(), flags.capacity()) < flags.capacity()
                || IntStream.range(0, count).anyMatch(i -> flags.getLong(i * Long.BYTES) >>> PRESENT_OR_SWAPPED != 0);
    }

    private static int fill(RandomAccessFile file, long offset, byte[] into, int length) {
        try {
            file.seek(offset);
            return Math.max(0, file.read(into, 0, length));
        } catch (IOException unmapped) {
            return 0;
        }
    }

    @Override
    public void close() throws IOException {
        memory.close();
    }
}
