package dev.troupe.internal.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** What {@code /proc} says of a process. Where it says nothing, as of one that has ended, the answer is empty or false. */
final class ProcessStatus {
    /** The numbers of write and writev. */
    private static final Set<String> WRITES =
            System.getProperty("os.arch").equals("amd64") ? Set.of("1", "20") : Set.of("64", "66");

    private ProcessStatus() {}

    /** Returns whether it is stopped, or will be before it runs again. */
    static boolean isStopping(long pid) {
        String status = text(pid, "status");
        String pending = field(status, "ShdPnd");
        return field(status, "State").startsWith("T")
                || (!pending.isEmpty() && (Long.parseUnsignedLong(pending, 16) & (1L << (Libc.SIGSTOP - 1))) != 0);
    }

    /** Returns whether its first thread computes or waits for a disk, and so neither sleeps nor is stopped. */
    static boolean isBusy(long pid) {
        return field(text(pid, "status"), "State").matches("[RD].*");
    }

    /** Returns whether any of its threads may still run. */
    static boolean isRunning(long pid) {
        return names(pid, "task").stream()
                .anyMatch(thread ->
                        field(text(pid, "task/" + thread + "/status"), "State").matches("[RSD].*"));
    }

    /** Returns a process, and then its descendants. */
    static List<Long> family(long pid) {
        return ProcessHandle.of(pid).stream()
                .flatMap(process -> Stream.concat(Stream.of(process), process.descendants()))
                .map(ProcessHandle::pid)
                .toList();
    }

    static long groupOf(long pid) {
        String stat = text(pid, "stat");
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
        return fields.length > 2 ? Long.parseLong(fields[2]) : 0;
    }

    /** Returns the thread that runs {@code main} in a JVM, whose first thread starts it and then only waits. */
    static Optional<Long> javaMainThread(long pid) {
        return names(pid, "task").stream()
                .map(Long::valueOf)
                .filter(thread ->
                        thread != pid && text(pid, "task/" + thread + "/comm").equals("java\n"))
                .min(Comparator.naturalOrder());
    }

    /** Returns whether one of its threads has stopped at the end of a write to this file. */
    static boolean isStoppedAtWrite(long pid, String file) {
        return isStopping(pid) && threadAtWrite(pid, file).isPresent();
    }

    static Optional<Long> threadAtWrite(long pid, String file) {
        return names(pid, "task").stream()
                .filter(thread -> {
                    String[] call = text(pid, "task/" + thread + "/syscall").split(" ", -1);
                    return call.length > 3
                            && WRITES.contains(call[0])
                            && target(pid, Long.decode(call[1]).toString()).equals(file);
                })
                .map(Long::valueOf)
                .findFirst();
    }

    static boolean isJvm(long pid) {
        return text(pid, "maps").contains("/libjvm.so");
    }

    /** Returns the number and the arguments of the system call in which its first thread has stopped, or nothing. */
    static List<Long> callOf(long pid) {
        return callOf(pid, pid);
    }

    static List<Long> callOf(long pid, long thread) {
        String file = "task/" + thread + "/syscall";
        String call = text(pid, file);
        for (int tries = 0; call.startsWith("running") && isStopping(pid) && tries < 1000; tries++) {
            LockSupport.parkNanos(100_000);
            call = text(pid, file);
        }
        return call.matches("(?s)\\d+ .*")
                ? Stream.of(call.strip().split(" ", -1))
                        .map(each -> each.startsWith("0x")
                                ? Long.parseUnsignedLong(each.substring(2), 16)
                                : Long.parseLong(each))
                        .toList()
                : List.of();
    }

    /** A program's static data lies below its heap. */
    static boolean isInHeapOrBelow(long pid, long address) {
        return text(pid, "maps")
                .lines()
                .filter(line -> line.endsWith("[heap]"))
                .map(line -> line.split("[- ]", 3))
                .anyMatch(range -> address < Long.parseLong(range[1], 16));
    }

    static String memory(long pid, long address, int length) {
        try (RandomAccessFile memory = new RandomAccessFile("/proc/" + pid + "/mem", "r")) {
            byte[] bytes = new byte[length];
            memory.seek(address);
            return new String(bytes, 0, Math.max(0, memory.read(bytes)), ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }

    static List<String> names(long pid, String folder) {
        String[] names = new File("/proc/" + pid + "/" + folder).list();
        return names == null ? List.of() : List.of(names);
    }

    /** Returns what a descriptor has open: a path, or a name such as {@code pipe:[7]}. */
    static String target(long pid, String descriptor) {
        return link(pid, "fd/" + descriptor);
    }

    static String program(long pid) {
        return new File(link(pid, "exe")).getName();
    }

    private static String link(long pid, String name) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + pid + "/" + name)).toString();
        } catch (IOException gone) {
            return "";
        }
    }

    /** Returns whether a descriptor is open for writing, and not as a log is, to append. */
    static boolean overwrites(long pid, String descriptor) {
        String octal = field(text(pid, "fdinfo/" + descriptor), "flags");
        int flags = octal.isEmpty() ? 0 : Integer.parseInt(octal, 8);
        return (flags & Libc.O_ACCMODE) != Libc.O_RDONLY && (flags & Libc.O_APPEND) == 0;
    }

    private static String field(String text, String name) {
        return text.lines()
                .filter(line -> line.startsWith(name + ":"))
                .map(line -> line.substring(name.length() + 1).strip())
                .findFirst()
                .orElse("");
    }

    private static String text(long pid, String file) {
        try (InputStream in = new FileInputStream("/proc/" + pid + "/" + file)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }
}
