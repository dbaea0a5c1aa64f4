package dev.troupe.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.BoundedMap;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

public final class FileDigests {
    private static final int MOST_FILES_IN_FOLDER = 10_000;

    /** A larger file is known by its size, inode and times. */
    public static final long MOST_DIGESTED_BYTES = 256L << 20;

    /** A file's times are coarse, so one that is younger than this could change again without showing it. */
    private static final Duration SETTLED = Duration.ofSeconds(2);

    /** By a file's name, size, inode and times. Guarded by itself. */
    private static final BoundedMap<String, String> DIGESTS = new BoundedMap<>(10_000);

    private FileDigests() {}

    /** Goes by the names, sizes and times of its files, and throws {@link Uncacheable} if they are too many. */
    public static String ofFolder(Path top) throws IOException {
        try (Stream<Path> all = Files.walk(top, FileVisitOption.FOLLOW_LINKS)) {
            List<Path> files = all.limit(MOST_FILES_IN_FOLDER + 1).sorted().toList();
            if (files.size() > MOST_FILES_IN_FOLDER) {
                throw new Uncacheable("it names " + top + ", which has over " + MOST_FILES_IN_FOLDER + " files");
            }
            CacheKeys listing = new CacheKeys();
            for (Path file : files) {
                listing.add(file + (Files.isRegularFile(file) ? stampOf(file).toString() : ""));
            }
            return listing.finish();
        }
    }

    /** It has no device number, as each machine has its own for a shared disk. */
    private static Map<String, Object> stampOf(Path file) throws IOException {
        return new TreeMap<>(Files.readAttributes(file, "unix:size,ino,ctime,lastModifiedTime"));
    }

    static Instant lastChangeOf(Path file) throws IOException {
        return ((FileTime) requireNonNull(stampOf(file).get("ctime"))).toInstant();
    }

    public static String of(File file) throws IOException {
        return file.length() > MOST_DIGESTED_BYTES || !file.canRead()
                ? CacheKeys.of(List.of(stampOf(file.toPath()).toString()))
                : ofContent(file);
    }

    /** Reads all of it, whatever its size, unless it has done so since the file last changed. */
    public static String ofContent(File file) throws IOException {
        Map<String, Object> status = stampOf(file.toPath());
        synchronized (DIGESTS) {
            String known = DIGESTS.get(file + " " + status);
            if (known != null) {
                return known;
            }
        }
        boolean settled = lastChangeOf(file.toPath()).plus(SETTLED).isBefore(Instant.now());
        try (InputStream content = Files.newInputStream(file.toPath())) {
            String digest = CacheKeys.of(content);
            if (settled) {
                synchronized (DIGESTS) {
                    DIGESTS.put(file + " " + status, digest);
                }
            }
            return digest;
        }
    }
}
