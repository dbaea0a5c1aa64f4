package dev.troupe.internal.blob;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.troupe.internal.process.TemporaryFolder;
import dev.troupe.internal.wire.StoreMessage.InArena;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Maps files. An interrupt closes a channel, so each mapping opens its own, and keeps no descriptor. */
final class MappedFiles {
    private static final long LARGEST_COPY_IN_MEMORY_BYTES = 64 << 20;
    private static final int STEP_BYTES = 1 << 20;

    private MappedFiles() {}

    static MemorySegment wholeArena(InArena access, Arena lifetime) throws IOException {
        return despiteInterrupts(() -> {
            try (FileChannel file = FileChannel.open(Path.of(access.path()), READ, WRITE)) {
                checkToken(file, access);
                return file.map(MapMode.READ_WRITE, 0, file.size(), lifetime);
            }
        });
    }

    static MemorySegment partOfArena(InArena access, long size, Arena lifetime) throws IOException {
        return despiteInterrupts(() -> {
            try (FileChannel file = FileChannel.open(Path.of(access.path()), READ)) {
                checkToken(file, access);
                return file.map(MapMode.READ_ONLY, access.offset(), size, lifetime);
            }
        });
    }

    static MemorySegment file(String path, long size, boolean writable, Arena lifetime) throws IOException {
        return despiteInterrupts(() -> {
            try (FileChannel file = FileChannel.open(Path.of(path), writable ? Set.of(READ, WRITE) : Set.of(READ))) {
                return file.map(writable ? MapMode.READ_WRITE : MapMode.READ_ONLY, 0, size, lifetime);
            }
        });
    }

    /** Returns a read-only copy, off the heap, that lasts until it is collected. */
    static MemorySegment lastingCopy(MemorySegment bytes) {
        if (bytes.byteSize() <= LARGEST_COPY_IN_MEMORY_BYTES) {
            return Arena.ofAuto().allocate(bytes.byteSize(), 64).copyFrom(bytes).asReadOnly();
        }
        // The JVM limits collected memory to the size of its heap, but not mapped files.
        try {
            return despiteInterrupts(() -> copyToFile(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "cannot keep a value of " + bytes.byteSize() + " bytes in a temporary file: " + e.getMessage(), e);
        }
    }

    private static MemorySegment copyToFile(MemorySegment bytes) throws IOException {
        try (FileChannel file = FileChannel.open(
                Files.createTempFile(TemporaryFolder.path(), "troupe-", ".value"), READ, WRITE, DELETE_ON_CLOSE)) {
            for (long done = 0; done < bytes.byteSize(); ) {
                done += file.write(bytes.asSlice(done, Math.min(STEP_BYTES, bytes.byteSize() - done))
                        .asByteBuffer());
            }
            return file.map(MapMode.READ_ONLY, 0, bytes.byteSize(), Arena.ofAuto());
        }
    }

    /** The path names a descriptor of the node, which means another file once the node has gone. */
    private static void checkToken(FileChannel file, InArena access) throws IOException {
        ByteBuffer token = ByteBuffer.allocate(Long.BYTES);
        if (file.read(token, 0) != Long.BYTES || token.getLong(0) != access.token()) {
            throw new IOException(access.path() + " is not the node's shared memory");
        }
    }

    private static MemorySegment despiteInterrupts(Attempt attempt) throws IOException {
        boolean interrupted = Thread.interrupted();
        try {
            while (true) {
                try {
                    return attempt.map();
                } catch (ClosedByInterruptException e) {
                    interrupted |= Thread.interrupted();
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private interface Attempt {
        MemorySegment map() throws IOException;
    }
}
