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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A program's standard output: a FIFO, each write to which holds the program until its reader asks for more. The program is
 * also held when it makes a folder or saves a file, until that is noted.
 */
final class HeldOutput extends InputStream {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int LONGEST_POLL_MS = 200;
    private static final int OWNER_ONLY = 0x180;
    private static final int POLLFD_BYTES = 8;
    private static final int POLLFD_EVENTS = 4;
    private static final int POLLFD_RESULT = 6;

    final OutputBuffer unflushed;
    final ManagedOutput managed;

    private final Path path;
    private final SaveWatcher saves;
    private final Arena arena = Arena.ofAuto();
    private final MemorySegment buffer = arena.allocate(BUFFER_BYTES);
    private final MemorySegment polled = arena.allocate((1L + StopOnWrite.MOST) * POLLFD_BYTES, POLLFD_BYTES);
    private int fifo;
    private int filler;
    private long fillerBytes;
    private @Nullable StopOnWrite stopOnWrite;

    static boolean isSupported() {
        return System.getProperty("os.name").equals("Linux")
                && Set.of("amd64", "aarch64").contains(System.getProperty("os.arch"));
    }

    /** Makes the FIFO, and fills it, so that a write which comes before {@link #hold} waits for that. */
    HeldOutput(Path path, SaveWatcher saves) throws IOException {
        this.saves = saves;
        unflushed = new OutputBuffer(path.toString());
        managed = new ManagedOutput(path.toString());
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

    /** Returns a wrapper that writes one byte before it runs the program, which so does nothing before it can be held. */
    static List<String> gate(Map<String, String> env) {
        List<String> gate = new ArrayList<>(List.of("/bin/sh", "-c", "echo; exec \"$@\"", "sh"));
        // A shell may drop these. The nice keeps env from taking a program's name for one more.
        List<String> odd = env.keySet().stream()
                .filter(name -> !name.matches("[A-Za-z_]\\w*"))
                .map(name -> name + "=" + env.get(name))
                .toList();
        if (!odd.isEmpty()) {
            gate.addAll(List.of("/usr/bin/env", "--"));
            gate.addAll(odd);
            gate.addAll(List.of("/usr/bin/nice", "-n", "0"));
        }
        return gate;
    }

    /** Begins to hold a program that has the FIFO open, and was started through the {@link #gate}. */
    void hold(long leader) {
        Libc.CLOSE.call(filler);
        filler = -1;
        stopOnWrite = new StopOnWrite(path, leader);
        fillerBytes++;
    }

    /** Returns whether a write stops this process. */
    boolean holds(long pid) {
        return requireNonNull(stopOnWrite).hold(pid);
    }

    /** Returns whether more has been written than was read. */
    boolean hasMore() {
        return poll(List.of(), 0) > 0 && (polled.get(JAVA_SHORT, POLLFD_RESULT) & Libc.POLLIN) != 0;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        StopOnWrite held = requireNonNull(stopOnWrite);
        boolean stopped = false;
        for (int waitMs = 1; !Thread.currentThread().isInterrupted(); ) {
            int scanMs = held.scan();
            saves.foldersToHoldAt(held.takeAdded()).forEach(held::stopAtChangeIn);
            long most = Math.min(fillerBytes > 0 ? fillerBytes : length, BUFFER_BYTES);
            int count = Libc.READ.call(fifo, buffer, most);
            if (count > 0 && fillerBytes > 0) {
                fillerBytes -= count;
                continue;
            } else if (count >= 0) {
                MemorySegment.copy(buffer, JAVA_BYTE, 0, into, offset, count);
                return count == 0 ? -1 : count;
            }
            // Whatever has stopped the program is in the FIFO by then, so that is read once more before each release.
            if (held.haveEngaged()) {
                stopped = true;
                unflushed.awaitStop();
                managed.awaitStop();
                saves.takeLastSaved().ifPresent(file -> {
                    unflushed.saved(file);
                    managed.saved(file);
                });
            } else if (stopped) {
                stopped = false;
                waitMs = 1;
                held.release();
            } else if (poll(held.descriptors(), Math.min(waitMs, scanMs)) == 0) {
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

    private int poll(List<Integer> others, int waitMs) {
        for (int i = 0; i <= others.size(); i++) {
            polled.set(JAVA_INT, (long) i * POLLFD_BYTES, i == 0 ? fifo : others.get(i - 1));
            polled.set(JAVA_SHORT, (long) i * POLLFD_BYTES + POLLFD_EVENTS, Libc.POLLIN);
        }
        return Libc.POLL.call(polled, 1L + others.size(), waitMs);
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
