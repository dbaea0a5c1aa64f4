package dev.troupe.internal.store;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

final class PrivateFiles {
    static final int STEP_BYTES = 1 << 20;

    private static final ByteBuffer ZEROS =
            ByteBuffer.allocateDirect(256 * 1024).asReadOnlyBuffer();

    private PrivateFiles() {}

    static FileChannel create(Path path) throws IOException {
        return FileChannel.open(
                path,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    /** A full file system fails an ordinary write with an error, but a write through a mapping with SIGBUS. */
    static void writeZeros(FileChannel file, long from, long to) throws IOException {
        for (long at = from; at < to; at += ZEROS.capacity()) {
            write(file, ZEROS.slice(0, (int) Math.min(to - at, ZEROS.capacity())), at);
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
