package dev.troupe.internal.command;

import dev.troupe.internal.cache.CacheKeys;
import dev.troupe.internal.watch.FileStamps;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The files in a folder of data, at any depth. It leaves out hidden files, which belong to editors and version control.
 *
 * @param whole false if it has stopped at the most that it takes
 */
public record FolderScan(SortedMap<Path, BasicFileAttributes> files, boolean whole) {
    /** Starts the digest of one that is not whole. */
    public static final String IN_PART = "in part ";

    public static final int MOST_FILES = 200_000;

    /** Takes only those entries at the top whose names have this start. */
    public static FolderScan of(Path folder, String start) throws IOException {
        return NamedFolders.holdsData(folder, start)
                ? of(folder, start, MOST_FILES)
                : new FolderScan(new TreeMap<>(), true);
    }

    static FolderScan of(Path folder, String start, int mostFiles) throws IOException {
        SortedMap<Path, BasicFileAttributes> files = new TreeMap<>();
        Predicate<Path> counts = path -> {
            String name = String.valueOf(path.getFileName());
            return (folder.equals(path.getParent()) && !start.isEmpty())
                    ? name.startsWith(start)
                    : !name.startsWith(".");
        };
        Files.walkFileTree(folder, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path inner, BasicFileAttributes status) {
                return inner.equals(folder) || counts.test(inner)
                        ? FileVisitResult.CONTINUE
                        : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes status) {
                if (status.isRegularFile() && counts.test(file)) {
                    files.put(file, status);
                }
                return files.size() <= mostFiles ? FileVisitResult.CONTINUE : FileVisitResult.TERMINATE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException unreadable) {
                return FileVisitResult.CONTINUE;
            }
        });
        return new FolderScan(files, files.size() <= mostFiles);
    }

    /** Returns one digest for all, for {@link Likeness} to compare. */
    public String digest() {
        CacheKeys listing = new CacheKeys();
        CacheKeys versions = new CacheKeys();
        files.forEach((file, status) -> {
            listing.add(file + " " + stampOf(status));
            versions.add(FileStamps.versionOf(file.toFile()));
        });
        return Likeness.digestOf((whole ? "" : IN_PART) + listing.finish(), "", versions.finish());
    }

    static String stampOf(BasicFileAttributes status) {
        return status.size() + " " + status.lastModifiedTime();
    }
}
