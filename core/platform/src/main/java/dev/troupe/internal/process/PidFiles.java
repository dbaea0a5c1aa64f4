package dev.troupe.internal.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file for each program that a worker owns, by which its node tells a command from a task's own child. A node that kills
 * one writes its reason there first. Unlike a message, that needs nothing of the worker and cannot come after the exit.
 */
public final class PidFiles {
    private static final String FOLDER = "pids";
    private static volatile @Nullable Path own;

    private PidFiles() {}

    /** Called by a worker, with its scratch folder. No other process keeps such files. */
    public static void keepIn(Path scratch) {
        own = scratch.resolve(FOLDER);
    }

    static void add(long pid) {
        Path folder = own;
        try {
            if (folder != null) {
                Files.writeString(
                        (Files.isDirectory(folder) ? folder : Files.createDirectories(folder))
                                .resolve(Long.toString(pid)),
                        "");
            }
        } catch (IOException _) {
            // Its memory then counts as the worker's own.
        }
    }

    static Optional<String> whyKilled(long pid) {
        Path folder = own;
        try {
            return folder == null
                    ? Optional.empty()
                    : Optional.of(Files.readString(folder.resolve(Long.toString(pid))))
                            .filter(why -> !why.isEmpty());
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    static void remove(long pid) {
        Path folder = own;
        if (folder != null) {
            ScratchFolders.delete(folder.resolve(Long.toString(pid)));
        }
    }

    /** Returns the programs of the worker with this scratch folder. */
    public static List<Long> listedIn(Path scratch) {
        return Stream.ofNullable(scratch.resolve(FOLDER).toFile().list())
                .flatMap(Stream::of)
                .filter(name -> name.matches("[0-9]{1,18}"))
                .map(Long::valueOf)
                .toList();
    }

    /** Leaves the reason for a kill, if the program is still listed. */
    public static void explain(Path scratch, long pid, String why) {
        try {
            Files.writeString(scratch.resolve(FOLDER).resolve(Long.toString(pid)), why, StandardOpenOption.WRITE);
        } catch (IOException _) {
            // It has ended, or its error will name only the signal.
        }
    }
}
