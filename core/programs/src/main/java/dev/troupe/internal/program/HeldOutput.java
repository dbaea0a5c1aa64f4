package dev.troupe.internal.program;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A program's standard output: a FIFO, each write to which holds the program until its reader asks for more. */
final class HeldOutput extends InputStream {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int LONGEST_POLL_MS = 200;
    private static final int OWNER_ONLY = 0x180;
    private static final int POLLFD_BYTES = 8;
    private static final int POLLFD_EVENTS = 4;
    private static final int POLLFD_RESULT = 6;

    private final Path path;
    private final Arena arena = Arena.ofAuto();
    private final MemorySegment buffer = arena.allocate(BUFFER_BYTES);
    private final MemorySegment polled = arena.allocate(POLLFD_BYTES, POLLFD_BYTES);
    private int fifo;
    private int filler;
    private long fillerBytes;
    private @Nullable StopOnWrite stopOnWrite;

    static boolean isSupported() {
        return System.getProperty("os.name").equals("Linux")
                && Set.of("amd64", "aarch64").contains(System.getProperty("os.arch"));
    }

    /** Makes the FIFO, and fills it, so that a write which comes before {@link #hold} waits for that. */
    HeldOutput(Path path) throws IOException {
        this.path = path;
        MemorySegment name = arena.allocateFrom(path.toString());
        Libc.MKFIFO.call(name, OWNER_ONLY);
        fifo = Libc.OPEN.call(name, Libc.O_RDONLY | Libc.O_NONBLOCK | Libc.O_CLOEXEC);
        filler = Libc.OPEN.call(name, Libc.O_WRONLY | Libc.O_NONBLOCK | Libc.O_CLOEXEC);
        if (fifo < 0 || filler < 0) {
            close();
            throw new IOException("cannot make the pipe " + path);
        }
        for (int count = 0; count >= 0; count = Libc.WRITE.call(filler, buffer, (long) BUFFER_BYTES)) {
            fillerBytes += count;
        }
    }

    Path path() {
        return path;
    }

    /** Begins to hold a program that has the FIFO open. */
    void hold(long leader) {
        Libc.CLOSE.call(filler);
        filler = -1;
        stopOnWrite = new StopOnWrite(path, leader);
        while (fillerBytes > 0) {
            fillerBytes -= Math.max(0, Libc.READ.call(fifo, buffer, Math.min(fillerBytes, BUFFER_BYTES)));
        }
    }

    /** Returns whether a write stops this process. */
    boolean holds(long pid) {
        return requireNonNull(stopOnWrite).hold(pid);
    }

    /** Returns whether more has been written than was read. */
    boolean hasMore() {
        return poll(0) > 0 && (polled.get(JAVA_SHORT, POLLFD_RESULT) & Libc.POLLIN) != 0;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        StopOnWrite held = requireNonNull(stopOnWrite);
        boolean stopped = false;
        for (int waitMs = 1; !Thread.currentThread().isInterrupted(); ) {
            int scanMs = held.scan();
            int count = Libc.READ.call(fifo, buffer, (long) Math.min(length, BUFFER_BYTES));
            if (count >= 0) {
                MemorySegment.copy(buffer, JAVA_BYTE, 0, into, offset, count);
                return count == 0 ? -1 : count;
            }
            // Whatever has stopped the program is in the FIFO by then, so that is read once more before each release.
            if (held.haveEngaged()) {
                stopped = true;
            } else if (stopped) {
                stopped = false;
                waitMs = 1;
                held.release();
            } else if (poll(Math.min(waitMs, scanMs)) == 0) {
                stopped = held.areStuck();
                waitMs = Math.min(2 * waitMs, LONGEST_POLL_MS);
            }
        }
        throw new InterruptedIOException();
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    private int poll(int waitMs) {
        polled.set(JAVA_INT, 0, fifo);
        polled.set(JAVA_SHORT, POLLFD_EVENTS, Libc.POLLIN);
        return Libc.POLL.call(polled, 1L, waitMs);
    }

    /** Only the thread that reads may close it. */
    @Override
    public void close() {
        if (stopOnWrite != null) {
            stopOnWrite.close();
        }
        Libc.CLOSE.call(filler);
        Libc.CLOSE.call(fifo);
        filler = -1;
        fifo = -1;
    }
}
