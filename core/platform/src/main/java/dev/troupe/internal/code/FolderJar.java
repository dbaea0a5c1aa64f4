package dev.troupe.internal.code;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.credentials.CredentialsFile;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.LocalDateTime;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Packs a folder as a jar whose bytes depend only on the names and contents of its files. */
final class FolderJar extends SimpleFileVisitor<Path> {
    static final int MAX_ENTRIES = 100_000;
    static final long MAX_BYTES = 1L << 30;
    private static final long NOTABLE_BYTES = 100 << 20;
    private static final LocalDateTime FIXED_TIME = LocalDateTime.of(2000, 1, 1, 0, 0);

    private final Path folder;
    private final Path skipped;
    private final SortedMap<String, Path> entries = new TreeMap<>();
    private long bytes;

    private FolderJar(Path folder, Path skipped) {
        this.folder = folder;
        this.skipped = skipped;
    }

    /** Credentials are left out, and so is the jar's own folder, should it lie inside the one that is packed. */
    static void pack(Path folder, Path jar) throws IOException {
        FolderJar listing = new FolderJar(folder, requireNonNull(jar.getParent()));
        Files.walkFileTree(folder, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, listing);
        if (listing.bytes > NOTABLE_BYTES || listing.entries.size() > MAX_ENTRIES / 5) {
            System.err.println("troupe: packing the class-path folder " + folder + ", which has "
                    + listing.entries.size() + " files and " + (listing.bytes >> 20) + " MiB");
        }
        try (ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
            zip.setLevel(Deflater.BEST_SPEED);
            for (Map.Entry<String, Path> file : listing.entries.entrySet()) {
                ZipEntry entry = new ZipEntry(file.getKey());
                entry.setTimeLocal(FIXED_TIME);
                zip.putNextEntry(entry);
                if (!entry.isDirectory()) {
                    Files.copy(file.getValue(), zip);
                }
            }
        }
    }

    @Override
    public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
        if (directory.equals(skipped)) {
            return FileVisitResult.SKIP_SUBTREE;
        }
        if (!directory.equals(folder)) {
            add(directory, "/", 0);
        }
        return FileVisitResult.CONTINUE;
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
        if (attributes.isRegularFile() && !CredentialsFile.isOne(file, attributes.size())) {
            add(file, "", attributes.size());
        }
        return FileVisitResult.CONTINUE;
    }

    @Override
    public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
        if (failure instanceof FileSystemLoopException || failure instanceof NoSuchFileException) {
            return FileVisitResult.CONTINUE;
        }
        throw failure;
    }

    private void add(Path path, String suffix, long size) {
        entries.put(folder.relativize(path).toString().replace(File.separatorChar, '/') + suffix, path);
        bytes += size;
        if (entries.size() > MAX_ENTRIES || bytes > MAX_BYTES) {
            throw new IllegalArgumentException(
                    "the class-path folder " + folder + " is too large to ship: it has over "
                            + (bytes > MAX_BYTES ? (MAX_BYTES >> 30) + " GiB" : MAX_ENTRIES + " files")
                            + "; keep the classes in a folder of their own, or name them with Cluster.builder().classPath(...)");
        }
    }
}
