package dev.troupe.internal.process;

import static dev.troupe.internal.process.NativeCalls.call;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One output of a {@link SpawnedProcess}. Closing it closes the end that the program writes to, and the other too unless that is used. */
final class OutputPipe implements AutoCloseable {
    private static final int CLOSE_ON_EXEC = 0x80000;
    private static final int MOST_GATHERED = 64 << 10;

    final int writer;
    boolean used;

    private final ByteArrayOutputStream gathered = new ByteArrayOutputStream();
    private int reader;
    private @Nullable InputStream stream;

    private OutputPipe(int reader, int writer) {
        this.reader = reader;
        this.writer = writer;
    }

    static OutputPipe open(Arena arena) throws IOException {
        MemorySegment ends = arena.allocate(ValueLayout.JAVA_INT, 2);
        if (call("pipe2", ends.address(), CLOSE_ON_EXEC) != 0) {
            throw new IOException("there are too many open files");
        }
        return new OutputPipe(ends.getAtIndex(ValueLayout.JAVA_INT, 0), ends.getAtIndex(ValueLayout.JAVA_INT, 1));
    }

    /** Returns its descriptor, which is negative once it has ended. */
    int reader() {
        return reader;
    }

    boolean isFull() {
        return gathered.size() >= MOST_GATHERED;
    }

    /** Reads once, which must not have to wait. */
    void gather(MemorySegment buffer) {
        int count = call("read", reader, buffer.address(), buffer.byteSize());
        if (count > 0) {
            gathered.writeBytes(buffer.asSlice(0, count).toArray(ValueLayout.JAVA_BYTE));
        } else if (count == 0) {
            closeReader();
        }
    }

    /** Returns what has been gathered, and then the rest. */
    InputStream stream() {
        if (stream == null) {
            InputStream first = new ByteArrayInputStream(gathered.toByteArray());
            stream = reader < 0 ? first : new SequenceInputStream(first, rest());
        }
        return stream;
    }

    /** It is opened anew as a channel, which can be interrupted. Unlike a FIFO, that does not wait for a writer. */
    private InputStream rest() {
        try {
            return Channels.newInputStream(FileChannel.open(Path.of("/proc/self/fd/" + reader)));
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read a program's output", e);
        } finally {
            closeReader();
        }
    }

    private void closeReader() {
        var _ = call("close", reader);
        reader = -1;
    }

    @Override
    public void close() {
        var _ = call("close", writer);
        if (!used) {
            closeReader();
        }
    }
}
