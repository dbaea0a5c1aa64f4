package dev.troupe.internal.store;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** Creates files that only this user can read, and fills them. */
final class PrivateFiles {
    static final int STEP_BYTES = 1 << 20;

    private PrivateFiles() {}

    static FileChannel create(Path path) throws IOException {
        return FileChannel.open(
                path,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    /** A full file system fails an ordinary write with an error, but a write through a mapping with SIGBUS. */
    static void writeZeros(FileChannel file, long from, long to) throws IOException {
        try (Arena scratch = Arena.ofConfined()) {
            ByteBuffer zeros = scratch.allocate(Math.min(to - from, STEP_BYTES)).asByteBuffer();
            for (long at = from; at < to; at += STEP_BYTES) {
                write(file, zeros.clear().limit((int) Math.min(to - at, STEP_BYTES)), at);
            }
        }
    }

    static void write(FileChannel file, ByteBuffer bytes, long position) throws IOException {
        for (long at = position; bytes.hasRemaining(); ) {
            at += file.write(bytes, at);
        }
    }

    static void read(FileChannel file, ByteBuffer bytes, long position) throws IOException {
        for (long at = position; bytes.hasRemaining(); ) {
            int count = file.read(bytes, at);
            if (count < 0) {
                throw new EOFException("it has been cut short");
            }
            at += count;
        }
    }
}
