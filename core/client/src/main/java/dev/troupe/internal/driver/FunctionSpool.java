package dev.troupe.internal.driver;

import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.process.TemporaryFolder;
import dev.troupe.internal.wire.RefId;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The driver's own copies of its large functions. Their copies in a store die with their node, and a job of retriable
 * tasks must not. The files have no names, so nothing is left of them however the driver ends.
 */
final class FunctionSpool implements AutoCloseable {
    private static final long SEGMENT_BYTES = 64L << 20;
    private static final int LARGEST_BYTES = 1 << 30;

    private final Map<RefId, Kept> kept = new HashMap<>();
    private final byte[] buffer = new byte[64 * 1024];
    private @Nullable Segment current;
    private boolean closed;

    /** A file that is only appended to, and is dropped whole once nothing in it is needed. */
    private static final class Segment {
        final RandomAccessFile file;
        long size;
        int live;

        Segment() throws IOException {
            Path path = Files.createTempFile(TemporaryFolder.path(), "troupe-functions-", "");
            try {
                // Unlike a channel, it is not closed by an interrupt of one of the threads that submit.
                file = new RandomAccessFile(path.toFile(), "rw");
            } finally {
                Files.delete(path);
            }
        }
    }

    private record Kept(Segment segment, long offset, int size) {}

    /** Returns false if no copy could be kept, as when the disk is full. The function is then as safe as a put. */
    synchronized boolean keep(RefId id, Encoded function) {
        if (closed || function.size() > LARGEST_BYTES) {
            return false;
        }
        try {
            if (current == null || current.size >= SEGMENT_BYTES) {
                current = new Segment();
            }
            current.file.seek(current.size);
            for (MemorySegment part : function.parts()) {
                for (long at = 0; at < part.byteSize(); at += buffer.length) {
                    int length = (int) Math.min(buffer.length, part.byteSize() - at);
                    MemorySegment.copy(part, ValueLayout.JAVA_BYTE, at, buffer, 0, length);
                    current.file.write(buffer, 0, length);
                }
            }
        } catch (IOException e) {
            return false;
        }
        kept.put(id, new Kept(current, current.size, (int) function.size()));
        current.size += function.size();
        current.live++;
        return true;
    }

    synchronized byte[] read(RefId id) throws IOException {
        Kept function = kept.get(id);
        if (function == null) {
            throw new IOException("it is no longer kept");
        }
        byte[] bytes = new byte[function.size];
        function.segment.file.seek(function.offset);
        function.segment.file.readFully(bytes);
        return bytes;
    }

    synchronized void forget(RefId id) {
        Kept function = kept.remove(id);
        if (function != null && --function.segment.live == 0) {
            drop(function.segment);
        }
    }

    private void drop(Segment segment) {
        current = segment.equals(current) ? null : current;
        try {
            segment.file.close();
        } catch (IOException e) {
            // The descriptor is released even so.
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        List.copyOf(kept.keySet()).forEach(this::forget);
        if (current != null) {
            drop(current);
        }
    }
}
