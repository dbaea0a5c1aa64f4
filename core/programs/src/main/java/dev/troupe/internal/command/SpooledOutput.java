package dev.troupe.internal.command;

import dev.troupe.Blob;
import dev.troupe.internal.codec.ValueCodec;
import java.io.ByteArrayOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What a program prints: in memory while it is little, and then in a file. What comes after it is finished is dropped. */
final class SpooledOutput implements AutoCloseable {
    private static final int MOST_IN_MEMORY = 32 << 10;

    private final Path file;
    private final ByteArrayOutputStream memory = new ByteArrayOutputStream();
    private @Nullable OutputStream spill;
    private boolean closed;

    SpooledOutput(Path file) {
        this.file = file;
    }

    synchronized void write(byte[] chunk) throws IOException {
        if (closed) {
            return;
        }
        if (spill == null && memory.size() + chunk.length > MOST_IN_MEMORY) {
            spill = new FileOutputStream(file.toFile());
            memory.writeTo(spill);
        }
        (spill == null ? memory : spill).write(chunk);
    }

    /** Returns it all, which can be read for as long as the arena is open. */
    synchronized Blob finish(Arena arena) throws IOException {
        close();
        return spill == null
                ? ValueCodec.blobOf(MemorySegment.ofArray(memory.toByteArray()))
                : ValueCodec.blobOf(file, arena);
    }

    @Override
    public synchronized void close() throws IOException {
        closed = true;
        if (spill != null) {
            spill.close();
        }
    }
}
