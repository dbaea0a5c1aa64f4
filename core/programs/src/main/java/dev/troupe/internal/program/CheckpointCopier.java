package dev.troupe.internal.program;

import dev.troupe.internal.spi.Excerpt;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Copies the folders or files that a program's reports name, and lets a report pass only once its copy is known to be of its iteration.
 *
 * <p>That is known at once if the program has done nothing since the report, and has not kept that in a buffer while it saved
 * again. A report that may have come late is believed only
 * of a folder that no other report names, so it waits for the next report, or for the program's end.
 */
final class CheckpointCopier {
    private static final String NEW_FOLDERS = ", or save each checkpoint to a new folder and keep it";
    private static final String REMEDY = "; print and flush each report straight to standard output" + NEW_FOLDERS;

    enum Arrival {
        /** With more behind it, or a buffer's worth before it. */
        CROWDED,
        /** By itself, though perhaps from a buffer. */
        ALONE,
        /** With the line's end as a write of its own, as from Python's unbuffered print. A buffer would have joined the two. */
        UNBUFFERED
    }

    /** A report that may be passed on, with the copy of its checkpoint. */
    record Iteration(Map<String, Double> metrics, @Nullable Path checkpoint) {}

    /** The trial must fail. The message follows the program's name. */
    static final class Unsound extends Exception {
        private static final long serialVersionUID = 1;

        Unsound(String message) {
            super(message);
        }
    }

    private record Unconfirmed(Iteration iteration, String name, Path folder, String why) {}

    private record Stamp(boolean isFolder, FileTime changed, long size, Object inode) {}

    private final Path working;
    private final Path scratch;
    private final CheckpointGuard guard;
    private final SaveWatcher saves;
    private final Set<Path> named = new HashSet<>();
    private final Set<Path> namedWhileEmpty = new HashSet<>();
    private @Nullable Unconfirmed unconfirmed;
    private int copies;
    private boolean first = true;

    CheckpointCopier(Path working, Path scratch, CheckpointGuard guard, SaveWatcher saves) {
        this.working = working;
        this.scratch = scratch;
        this.guard = guard;
        this.saves = saves;
    }

    /**
     * Takes a report while the program is held, and returns those that may now pass.
     *
     * @param later the reports that were read with it, and follow it
     */
    List<Iteration> take(ReportParser.Report report, List<ReportParser.Report> later, Arrival arrival)
            throws Unsound, InterruptedException {
        List<Iteration> ready = new ArrayList<>();
        String name = report.checkpoint();
        Unconfirmed earlier = unconfirmed;
        unconfirmed = null;
        if (earlier != null) {
            if (name != null && folderOf(name).equals(earlier.folder)) {
                throw reused(earlier.name, earlier.why);
            }
            ready.add(earlier.iteration);
        }
        if (name == null && first && arrival == Arrival.ALONE) {
            // It shows where the buffer is.
            guard.awaitStop();
            var _ = guard.savedSinceReport(working);
        }
        first = false;
        if (name == null) {
            saves.reported(false);
            ready.add(new Iteration(report.metrics(), null));
            return ready;
        }
        try {
            copy(report, name, later, arrival).ifPresent(ready::add);
        } catch (NoSuchFileException e) {
            throw changed(name);
        } catch (UncheckedIOException e) {
            throw e.getCause() instanceof NoSuchFileException ? changed(name) : uncopied(name, e);
        } catch (IOException e) {
            throw uncopied(name, e);
        }
        return ready;
    }

    /** Returns the report that still waits. A program that has failed may have done so in the middle of rewriting its folder. */
    Optional<Iteration> finish(boolean succeeded) {
        return Optional.ofNullable(unconfirmed)
                .map(last -> succeeded ? last.iteration : new Iteration(last.iteration.metrics, null));
    }

    private Optional<Iteration> copy(
            ReportParser.Report report, String name, List<ReportParser.Report> later, Arrival arrival)
            throws Unsound, IOException, InterruptedException {
        guard.awaitStop();
        saves.reported(true);
        boolean alone = arrival != Arrival.CROWDED;
        Path folder = folderOf(name);
        if (name.indexOf('\0') >= 0 || !(Files.isDirectory(folder) || Files.isRegularFile(folder))) {
            throw new Unsound(about(name) + ", which is not a folder or a file"
                    + guard.suspicion(alone, working, FileTime.fromMillis(0))
                            .map(why -> ", or is one no more: " + why + REMEDY)
                            .orElse("; finish it before the report"));
        }
        Optional<String> unfinished = guard.unfinishedIn(folder);
        Map<Path, Stamp> before = stamps(folder);
        FileTime changed = before.values().stream()
                .map(Stamp::changed)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        Optional<String> suspicion = guard.suspicion(alone, folder, changed).map(why -> why + REMEDY);
        Optional<Path> late = suspicion.isEmpty() && arrival == Arrival.ALONE
                ? guard.savedSinceReport(folder.toRealPath())
                : Optional.empty();
        if (late.isPresent()) {
            throw new Unsound(about(name) + " in a report that was still in its buffer when it saved "
                    + late.get().getFileName() + "; save first, and then print and flush the report");
        }
        Optional<String> uneven = saves.suspicion(folder, guard.seesBuffer());
        if (suspicion.isEmpty() && arrival != Arrival.UNBUFFERED && !guard.isShellsReport()) {
            suspicion = uneven.map(why -> "a report may have waited in a buffer, as " + why + NEW_FOLDERS);
        }
        boolean fresh = named.add(folder);
        Optional<String> waited = guard.managedSuspicion(folder);
        if (suspicion.isEmpty() && !fresh) {
            suspicion = waited.map(why -> why + NEW_FOLDERS);
        }
        if (suspicion.isPresent() && (!fresh || names(later, folder))) {
            throw reused(name, suspicion.get());
        } else if (suspicion.isPresent()
                && guard.lastWrite(folder)
                        .filter(time -> changed.compareTo(time) > 0)
                        .isPresent()) {
            throw changed(name);
        } else if (unfinished.isPresent()) {
            throw new Unsound(about(name) + " while it had " + unfinished.get() + " there open for writing"
                    + suspicion.map(why -> ": " + why).orElse("; close the file before the report"));
        }
        requireSavedFirst(name, folder, before);
        Path copy = scratch.resolve("checkpoint-" + copies++);
        for (Map.Entry<Path, Stamp> each : before.entrySet()) {
            boolean single = each.getKey().equals(folder) && !each.getValue().isFolder;
            Path target = single
                    ? Files.createDirectories(copy).resolve(folder.getFileName())
                    : copy.resolve(folder.relativize(each.getKey()));
            var _ = each.getValue().isFolder ? Files.createDirectories(target) : Files.copy(each.getKey(), target);
        }
        before.forEach((file, stamp) -> {
            if (!stamp.isFolder && stamp.size == 0 && HeldOutput.isSupported()) {
                awaitTruncation(file);
            }
        });
        if (!stamps(folder).equals(before)) {
            throw changed(name);
        }
        Iteration iteration = new Iteration(report.metrics(), copy);
        unconfirmed = suspicion
                .map(why -> new Unconfirmed(iteration, name, folder, why))
                .orElse(null);
        return unconfirmed == null ? Optional.of(iteration) : Optional.empty();
    }

    /** A file that is being emptied has its new size before its new time. A search for its data waits for the lock that is held meanwhile. */
    private static void awaitTruncation(Path file) {
        try (Arena arena = Arena.ofConfined()) {
            int descriptor = Libc.OPEN.call(arena.allocateFrom(file.toString()), Libc.O_RDONLY | Libc.O_CLOEXEC);
            Libc.LSEEK.call(descriptor, 0L, Libc.SEEK_DATA);
            Libc.CLOSE.call(descriptor);
        }
    }

    /** A program that reports first and saves afterwards would have each checkpoint stored one iteration late. */
    private void requireSavedFirst(String name, Path folder, Map<Path, Stamp> content) throws Unsound {
        if (content.values().stream().allMatch(Stamp::isFolder)) {
            namedWhileEmpty.add(folder);
        } else if (namedWhileEmpty.contains(folder)) {
            throw new Unsound(about(name) + " before it had saved anything there; save first, and then report");
        }
    }

    private Path folderOf(String name) {
        return working.resolve(name.replace('\0', '?')).normalize();
    }

    private boolean names(List<ReportParser.Report> reports, Path folder) {
        return reports.stream()
                .map(ReportParser.Report::checkpoint)
                .anyMatch(name -> name != null && folderOf(name).equals(folder));
    }

    /** Links are followed, as their targets do not travel. A program cannot set the time of a change, unlike that of a write. */
    private static Map<Path, Stamp> stamps(Path folder) throws IOException {
        Map<Path, Stamp> stamps = new LinkedHashMap<>();
        try (Stream<Path> walk = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
            for (Path path : walk.sorted().toList()) {
                if (path.equals(folder) || Files.isRegularFile(path) || Files.isDirectory(path)) {
                    stamps.put(
                            path,
                            new Stamp(
                                    Files.isDirectory(path),
                                    (FileTime) Files.getAttribute(path, "unix:ctime"),
                                    Files.size(path),
                                    Files.getAttribute(path, "unix:ino")));
                }
            }
        }
        return stamps;
    }

    private static String about(String name) {
        return "named the checkpoint '" + Excerpt.of(name) + "'";
    }

    private static Unsound reused(String name, String why) {
        return new Unsound(about(name) + " in several reports, and it may hold a later iteration: " + why);
    }

    private static Unsound changed(String name) {
        return new Unsound(about(name) + ", and changed it before it was copied, as it could not be held" + REMEDY);
    }

    private static Unsound uncopied(String name, Exception why) {
        return new Unsound(about(name) + ", which cannot be copied: " + why);
    }
}
