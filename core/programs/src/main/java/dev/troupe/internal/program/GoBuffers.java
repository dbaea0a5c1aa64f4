package dev.troupe.internal.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;

/**
 * Tells a Go program that prints through a {@code bufio.Writer} from one that prints straight away. It may save on any thread, and so
 * cannot be held at a save for a look into its buffer.
 */
final class GoBuffers {
    /** The type and the owner of the note that Go's linker puts at the start of a program. */
    private static final String NOTE = "\4\0\0\0Go\0\0";

    private static final int NOTE_WITHIN = 8 << 10;

    // A Writer's fields from its buffer on: a slice, the number of bytes that wait, and an interface.
    private static final int LENGTH = 8;
    private static final int CAPACITY = 16;
    private static final int COUNT = 24;
    private static final int TARGET = 40;

    /** An {@code os.File} points to a lock of this size, which the descriptor follows. */
    private static final int DESCRIPTOR = 16;

    private static final int LEAST_CAPACITY = 64;
    private static final int INTERFACE_BYTES = 16;
    private static final int MOST_TARGETS = 16;

    private GoBuffers() {}

    static boolean isGo(long pid) {
        try (InputStream program = new FileInputStream("/proc/" + pid + "/exe")) {
            return new String(program.readNBytes(NOTE_WITHIN), ISO_8859_1).contains(NOTE);
        } catch (IOException gone) {
            return false;
        }
    }

    static boolean wrapStandardOutput(long pid) {
        AtomicBoolean found = new AtomicBoolean();
        try (ProcessMemory memory = new ProcessMemory(pid)) {
            memory.scan(Long.MAX_VALUE, (piece, _) -> {
                for (int at = 0; at + TARGET + Long.BYTES <= piece.limit() && !found.get(); at += Long.BYTES) {
                    if (isWriter(piece, at) && leadsToStandardOutput(memory, piece.getLong(at + TARGET))) {
                        found.set(true);
                    }
                }
            });
            return found.get();
        } catch (IOException unreadable) {
            return true;
        }
    }

    private static boolean isWriter(ByteBuffer piece, int at) {
        long length = piece.getLong(at + LENGTH);
        return length >= LEAST_CAPACITY
                && length <= Integer.MAX_VALUE
                && length == piece.getLong(at + CAPACITY)
                && piece.getLong(at) > Integer.MAX_VALUE
                && Long.compareUnsigned(piece.getLong(at + COUNT), length) < 0
                && piece.getLong(at + TARGET - Long.BYTES) > Character.MAX_VALUE
                && piece.getLong(at + TARGET) > Integer.MAX_VALUE;
    }

    /** An {@code io.MultiWriter} is a full slice of interfaces, each of which ends with its pointer. */
    private static boolean leadsToStandardOutput(ProcessMemory memory, long target) {
        long count = memory.longAt(target + LENGTH);
        return isStandardOutput(memory, target)
                || (count <= MOST_TARGETS
                        && count == memory.longAt(target + CAPACITY)
                        && LongStream.range(0, count)
                                .map(i -> memory.longAt(memory.longAt(target) + i * INTERFACE_BYTES + Long.BYTES))
                                .anyMatch(file -> isStandardOutput(memory, file)));
    }

    private static boolean isStandardOutput(ProcessMemory memory, long file) {
        return memory.longAt(memory.longAt(file) + DESCRIPTOR) == 1;
    }
}
