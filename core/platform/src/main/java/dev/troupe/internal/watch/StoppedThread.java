package dev.troupe.internal.watch;

import static dev.troupe.internal.process.NativeCalls.call;

import dev.troupe.internal.process.Locales;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the memory and the descriptors of a thread that waits for its tracer. */
record StoppedThread(int id, Arena arena) {
    static final int WORKING_FOLDER = -100;

    private static final int PAGE = 4096;
    private static final int PIDFD_OPEN = 434;
    private static final int PIDFD_GETFD = 438;
    private static final int ADDRESS_BYTES = 128;

    /** Returns fewer, or none, if the memory ends before. */
    byte[] read(long address, int count) {
        MemorySegment buffer = arena.allocate(count);
        long vectors = arena.allocateFrom(ValueLayout.JAVA_LONG, buffer.address(), count, address, count)
                .address();
        int got = call("process_vm_readv", id, vectors, 1, vectors + 2L * Long.BYTES, 1, 0);
        return buffer.asSlice(0, Math.max(got, 0)).toArray(ValueLayout.JAVA_BYTE);
    }

    /** Returns the path that a call names, or null if it names none but its descriptor. */
    @Nullable
    Path pathAt(long folder, long address) throws IOException {
        ByteArrayOutputStream name = new ByteArrayOutputStream();
        for (long at = address; address != 0 && name.size() <= PAGE; at = address + name.size()) {
            byte[] part = read(at, (int) (PAGE - at % PAGE));
            if (part.length == 0) {
                throw new IOException("its memory cannot be read");
            }
            int end = lengthOfText(part, 0);
            name.write(part, 0, end);
            if (end < part.length) {
                break;
            }
        }
        return name.size() == 0 ? null : absolute(folder, name.toByteArray());
    }

    static int lengthOfText(byte[] bytes, int from) {
        int end = from;
        while (end < bytes.length && bytes[end] != 0) {
            end++;
        }
        return end - from;
    }

    @Nullable
    Path absolute(long folder, byte[] name) throws IOException {
        Path path = Path.of(
                Locales.NATIVE.newDecoder().decode(ByteBuffer.wrap(name)).toString());
        if (path.isAbsolute()) {
            return path;
        }
        Path base = pathOf(folder);
        return base == null ? null : base.resolve(path);
    }

    /** Returns null if the descriptor is not open, or not on a file. */
    @Nullable
    Path pathOf(long descriptor) throws IOException {
        try {
            Path path =
                    Files.readSymbolicLink(proc((int) descriptor == WORKING_FOLDER ? "cwd" : "fd/" + (int) descriptor));
            return path.isAbsolute() ? path : null;
        } catch (NoSuchFileException _) {
            return null;
        }
    }

    Path proc(String name) {
        return Path.of("/proc/" + id + "/" + name);
    }

    /** Returns the first word of its command line, as it has just been started. */
    byte[] programsName() throws IOException {
        byte[] line = Files.readAllBytes(proc("cmdline"));
        return Arrays.copyOf(line, lengthOfText(line, 0));
    }

    /** Returns its process's arguments for {@code cmdline}, and its variables for {@code environ}. */
    List<String> wordsOf(String name) throws IOException {
        return List.of(new String(Files.readAllBytes(proc(name)), Locales.NATIVE).split("\0"));
    }

    /** Returns the files that are in its memory. */
    List<Path> mappedFiles() throws IOException {
        return Files.readAllLines(proc("maps"), Locales.NATIVE).stream()
                .filter(line -> line.contains(" /"))
                .map(line -> Path.of(line.substring(line.indexOf(" /") + 1)))
                .distinct()
                .toList();
    }

    /** Returns the address to which one of its sockets is bound, or none. */
    byte[] addressOf(long socket) throws IOException {
        long process = Files.readAllLines(proc("status"), StandardCharsets.ISO_8859_1).stream()
                .filter(line -> line.startsWith("Tgid:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
        int handle = call("syscall", PIDFD_OPEN, process);
        int copy = call("syscall", PIDFD_GETFD, handle, socket);
        MemorySegment address = arena.allocate(ADDRESS_BYTES);
        MemorySegment size = arena.allocateFrom(ValueLayout.JAVA_INT, ADDRESS_BYTES);
        boolean known = call("getsockname", copy, address.address(), size.address()) == 0;
        var _ = call("close", copy);
        var _ = call("close", handle);
        return address.asSlice(0, known ? size.get(ValueLayout.JAVA_INT, 0) : 0).toArray(ValueLayout.JAVA_BYTE);
    }
}
