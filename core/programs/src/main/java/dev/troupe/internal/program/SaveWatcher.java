package dev.troupe.internal.program;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts how often a program saves each file between its reports. A report that waits in a buffer while the folder is rewritten
 * looks like any other, but it breaks the alternation: two saves come with no report between, or two reports with no save.
 *
 * <p>No report has named a folder when it is first saved, so all are watched. It takes inotify itself, as a {@code WatchService}
 * does not tell when a file is closed.
 */
final class SaveWatcher implements AutoCloseable {
    /** A user may have as few as 8,192 watches. Half of these are kept for the folders that the program makes. */
    private static final int MOST_FOLDERS = 2_000;

    /** Between two reports. A program that unpacks a data set is not held at each of its files. */
    private static final int MOST_HOLDS_A_SECOND = 100;

    /** It is held at changes in this many of the shallowest folders, and of the newest. */
    private static final int HELD_FOLDERS = 32;

    private static final int POLL_MS = 200;
    private static final int HEADER_BYTES = 16;
    private static final int CLOSE_WRITE = 0x8;
    private static final int OPEN = 0x20;
    private static final int MOVED_TO = 0x80;
    private static final int CREATE = 0x100;
    private static final int DELETE = 0x200;
    private static final int OVERFLOW = 0x4000;
    private static final int IGNORED = 0x8000;
    static final int CHANGES = CLOSE_WRITE | MOVED_TO | CREATE;

    private final MemorySegment buffer = Arena.ofAuto().allocate(64 << 10, Integer.BYTES);
    private final Map<Integer, Path> watched = new LinkedHashMap<>();
    private final Map<Path, Integer> sinceReport = new HashMap<>();
    private final Set<Path> twice = new HashSet<>();
    private final Set<Path> unchanged = new HashSet<>();

    /** Files that were in a new folder before its watch was. Their first save may be over, or still under way. */
    private final Set<Path> found = new HashSet<>();

    /** What was saved before the last report, and before reports that named no folder. */
    private Set<Path> beforeReport = Set.of();

    private final Set<Path> unnamed = new HashSet<>();

    private final int events;
    private @Nullable Path lastSaved;
    private boolean changed;
    private int holds;
    private long holdsSinceNanos = System.nanoTime();
    private boolean overflowed;
    private volatile boolean closed;

    /** Watches these folders and those in them, if there is an inotify instance to spare. */
    SaveWatcher(List<Path> roots) throws IOException {
        Deque<Path> folders = new ArrayDeque<>();
        for (Path root : roots) {
            folders.add(root.toRealPath());
        }
        events = HeldOutput.isSupported() ? Libc.INOTIFY_INIT.call(Libc.O_NONBLOCK | Libc.O_CLOEXEC) : -1;
        closed = events < 0;
        if (!closed) {
            watch(folders, MOST_FOLDERS / 2, new HashSet<>());
            Thread.ofPlatform().name("troupe-saves").daemon().start(this::follow);
        }
    }

    private void follow() {
        MemorySegment polled = Arena.ofAuto().allocate(Long.BYTES, Long.BYTES);
        polled.set(JAVA_INT, 0, events);
        polled.set(JAVA_SHORT, Integer.BYTES, Libc.POLLIN);
        while (!closed) {
            drain();
            Libc.POLL.call(polled, 1L, POLL_MS);
        }
        synchronized (this) {
            Libc.CLOSE.call(events);
        }
    }

    /** Watches the shallowest first, and collects the files that are there already. */
    private void watch(Deque<Path> folders, int most, Set<Path> files) {
        while (!folders.isEmpty() && watched.size() < most) {
            Path folder = folders.remove();
            try (Arena arena = Arena.ofConfined()) {
                int mask = CHANGES | OPEN | DELETE;
                int watch = Libc.INOTIFY_ADD_WATCH.call(events, arena.allocateFrom(folder.toString()), mask);
                if (watch >= 0) {
                    watched.put(watch, folder);
                    try (Stream<Path> content = Files.list(folder)) {
                        content.forEach(each -> (Files.isDirectory(each, NOFOLLOW_LINKS) ? folders : files).add(each));
                    }
                }
            } catch (IOException | UncheckedIOException gone) {
                // If it is made again, that is an event of its parent.
            }
        }
    }

    private synchronized void drain() {
        // An event that is queued when a file is found may be of the very save that made it.
        Set<Path> justFound = new HashSet<>();
        for (int size; !closed && (size = Libc.READ.call(events, buffer, buffer.byteSize())) > 0; ) {
            for (int at = 0; at < size; at += HEADER_BYTES + buffer.get(JAVA_INT, at + 12)) {
                int watch = buffer.get(JAVA_INT, at);
                int mask = buffer.get(JAVA_INT, at + 4);
                Path folder = watched.get(watch);
                overflowed |= (mask & OVERFLOW) != 0;
                if ((mask & IGNORED) != 0) {
                    watched.remove(watch);
                } else if (folder != null && buffer.get(JAVA_INT, at + 12) > 0) {
                    try {
                        note(folder.resolve(buffer.getString(at + HEADER_BYTES)), mask, justFound);
                    } catch (InvalidPathException unnameable) {
                        // Nor could it be copied.
                    }
                }
            }
        }
        found.addAll(justFound);
    }

    private void note(Path path, int mask, Set<Path> justFound) {
        changed |= (mask & CHANGES) != 0;
        justFound.remove(path);
        if (found.remove(path) && (mask & CLOSE_WRITE) == 0) {
            count(path);
        }
        boolean made = (mask & (CREATE | MOVED_TO)) != 0;
        if (made && Files.isDirectory(path, NOFOLLOW_LINKS)) {
            count(path);
            watch(new ArrayDeque<>(List.of(path)), MOST_FOLDERS, justFound);
        } else if ((mask & (CLOSE_WRITE | MOVED_TO)) != 0 || (made && Files.isSymbolicLink(path))) {
            count(path);
        }
    }

    private void count(Path path) {
        lastSaved = path;
        if (sinceReport.merge(path, 1, Integer::sum) > 1) {
            twice.add(path);
        }
        // A folder that is made anew may be filled before it is watched.
        unchanged.removeIf(folder -> path.startsWith(folder) || folder.startsWith(path));
    }

    /** Begins the count anew, at a report for which the program is held. */
    synchronized void reported(boolean namesFolder) {
        drain();
        beforeReport = Set.copyOf(sinceReport.keySet());
        if (!namesFolder) {
            unnamed.addAll(beforeReport);
        }
        sinceReport.clear();
        found.clear();
        lastSaved = null;
        holds = 0;
    }

    /** Catches up with a program that is held, so that its new folders are watched before it saves anything there. */
    synchronized Optional<Path> takeLastSaved() {
        drain();
        Optional<Path> last = Optional.ofNullable(lastSaved);
        lastSaved = null;
        return last;
    }

    /** Returns the folders whose next change is to hold the program, or none if that is as it was. */
    synchronized List<Path> foldersToHoldAt(boolean anew) {
        if (System.nanoTime() - holdsSinceNanos > 1_000_000_000) {
            holdsSinceNanos = System.nanoTime();
            holds = 0;
        }
        if (!anew && (!changed || holds >= MOST_HOLDS_A_SECOND)) {
            return List.of();
        }
        holds++;
        changed = false;
        List<Path> all = List.copyOf(watched.values());
        return Stream.concat(
                        all.stream().limit(HELD_FOLDERS),
                        all.reversed().stream().limit(HELD_FOLDERS))
                .distinct()
                .toList();
    }

    /**
     * Returns how saves and reports have failed to alternate since this folder was last named, and what to do, if they have.
     *
     * @param bufferSeen whether the {@link OutputBuffer} would have shown a report that came late
     */
    synchronized Optional<String> suspicion(Path folder, boolean bufferSeen) throws IOException {
        Path real = folder.toRealPath();
        List<Path> saved =
                beforeReport.stream().filter(path -> path.startsWith(real)).toList();
        boolean savedEarly = !bufferSeen && !saved.isEmpty() && unnamed.containsAll(saved);
        unnamed.removeIf(path -> path.startsWith(real));
        List<Path> repeated = twice.stream()
                .filter(path -> path.startsWith(real) || folder.startsWith(path) || path.startsWith(folder))
                .filter(Files::exists)
                .sorted()
                .toList();
        repeated.forEach(twice::remove);
        boolean missed =
                closed || overflowed || !watched.containsValue(Files.isDirectory(real) ? real : real.getParent());
        overflowed = false;
        if (missed) {
            return Optional.of("its saves could not be watched; save inside the working directory");
        } else if (!repeated.isEmpty()) {
            return Optional.of(repeated.getFirst().getFileName()
                    + " was saved twice with no report between; save once for each report, and flush that");
        } else if (savedEarly) {
            return Optional.of("it was also saved before a report that did not name it; name it after each save");
        }
        return unchanged.add(real)
                ? Optional.empty()
                : Optional.of("it was not saved between two of them; name it only after a save, and flush that report");
    }

    @Override
    public void close() {
        closed = true;
    }
}
