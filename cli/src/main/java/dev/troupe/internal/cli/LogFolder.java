package dev.troupe.internal.cli;

import dev.troupe.internal.home.Home;
import dev.troupe.internal.spawn.FolderLock;
import dev.troupe.internal.spawn.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The folder for the log of one run of a node. Machines may share a home, so no two nodes write to the same file, and
 * it is a lock that shows a node to be running, which a process id could not.
 */
record LogFolder(Path path, @Nullable FolderLock lock) implements AutoCloseable {
    static final int ENDED_KEPT = 50;
    private static final String FILE = "node.log";
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'").withZone(ZoneOffset.UTC);

    /** A folder this new may be one whose node is about to lock it. */
    private static final Duration SETTLED = Duration.ofMinutes(1);

    static LogFolder create(Path logs, String address, Instant now) throws IOException {
        String prefix = TIME.format(now) + "-" + address.replaceAll("[^\\w.-]+", "-") + "-";
        // Such a folder is new, and its owner's alone.
        Path path = Files.createTempDirectory(Home.create(logs), prefix);
        try {
            return new LogFolder(path, FolderLock.tryTake(path).orElse(null));
        } catch (IOException _) {
            return new LogFolder(path, null); // Some network file systems have no locks.
        }
    }

    Path file() {
        return path.resolve(FILE);
    }

    /** Deletes the logs of ended nodes, but for those that were written last. */
    static void prune(Path logs, Instant now) throws IOException {
        record Run(Path folder, long writtenMs) {}
        List<Run> runs = Folders.newestFirst(logs).stream()
                .filter(folder -> folder.getFileName().toString().matches("\\d{8}T\\d{6}Z-.*"))
                .map(folder -> new Run(
                        folder,
                        Math.max(
                                folder.toFile().lastModified(),
                                folder.resolve(FILE).toFile().lastModified())))
                .sorted(Comparator.comparingLong(Run::writtenMs).reversed())
                .toList();
        if (runs.size() <= ENDED_KEPT) {
            return;
        }
        int ended = 0;
        for (Run run : runs) {
            if (run.writtenMs < now.minus(SETTLED).toEpochMilli() && hasEnded(run.folder) && ++ended > ENDED_KEPT) {
                try {
                    Folders.delete(run.folder);
                } catch (IOException | UncheckedIOException _) {
                    // Another node is deleting it too.
                }
            }
        }
    }

    private static boolean hasEnded(Path folder) {
        try {
            Optional<FolderLock> lock = FolderLock.tryTake(folder);
            if (lock.isPresent()) {
                lock.get().close();
            }
            return lock.isPresent();
        } catch (IOException _) {
            return true; // With no locks, age alone keeps the folder bounded.
        }
    }

    @Override
    public void close() throws IOException {
        if (lock != null) {
            lock.close();
        }
    }
}
