package dev.troupe.internal.watch;

import static dev.troupe.internal.process.NativeCalls.call;

import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.PosixSpawn;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Hears from {@code inotify} which of some files any process on this machine reads, be it privileged or in a container. */
final class FileReads implements AutoCloseable {
    private static final int NO_WAIT_AND_NO_HEIR = 0x800 | 0x80000;
    private static final int READ = 0x1;
    private static final int WRITTEN = 0x2;

    /** A file that is only mapped is never said to be read. */
    private static final int CLOSED = 0x8 | 0x10;

    private static final int ONLY_THE_FIRST = 0x80000000;
    private static final int EVENT_BYTES = 16;
    private static final int EVENTS_AT_ONCE = 256;
    private static final int OVERFLOW = -1;

    private final int queue;
    private final Map<String, Integer> watches = new HashMap<>();

    FileReads(List<String> files) {
        queue = files.isEmpty() || !PosixSpawn.isPossible() ? -1 : call("inotify_init1", NO_WAIT_AND_NO_HEIR);
        try (Arena arena = Arena.ofConfined()) {
            for (String file : queue < 0 ? List.<String>of() : files) {
                long name = arena.allocateFrom(ValueLayout.JAVA_BYTE, (file + "\0").getBytes(Locales.NATIVE))
                        .address();
                int watch = call("inotify_add_watch", queue, name, READ | WRITTEN | CLOSED | ONLY_THE_FIRST);
                if (watch >= 0) {
                    watches.put(file, watch);
                }
            }
        }
    }

    /** Returns the files whose first content is known not to have been read. It is to be called once. */
    Set<String> unread() {
        Set<Integer> read = new HashSet<>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment events = arena.allocate(EVENT_BYTES * EVENTS_AT_ONCE, Integer.BYTES);
            int size;
            while (queue >= 0 && (size = call("read", queue, events.address(), events.byteSize())) > 0) {
                // The events of a file have no name, and so have one size.
                for (int at = 0; at < size; at += EVENT_BYTES) {
                    int watch = events.get(ValueLayout.JAVA_INT, at);
                    if (watch == OVERFLOW
                            || (events.get(ValueLayout.JAVA_INT, at + Integer.BYTES) & (READ | CLOSED)) != 0) {
                        read.add(watch);
                    }
                }
            }
        }
        return watches.keySet().stream()
                .filter(file -> !read.contains(OVERFLOW) && !read.contains(watches.get(file)))
                .collect(Collectors.toSet());
    }

    /** The kernel takes longer over this than a short program runs. */
    @Override
    public void close() {
        if (queue >= 0) {
            Thread.ofPlatform().name("troupe-reads").daemon().start(() -> {
                var _ = call("close", queue);
            });
        }
    }
}
