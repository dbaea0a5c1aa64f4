package dev.troupe.internal.program;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.process.FileNames;
import dev.troupe.internal.process.GuardedZip;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** The folder that a program runs in, as it is shipped: what belongs to it, and how it travels as one zip file. */
public final class WorkingFolder {
    private static final long MOST_BYTES = 4L << 30;

    /** An extra field of no length that marks an executable file, as the JDK's streams carry no permissions. */
    private static final byte[] EXECUTABLE = {'T', 'x', 0, 0};

    private WorkingFolder() {}

    /**
     * Lists a file, or a folder with all in it but {@code .git}, Troupe's home, credentials and the given folders. Links are
     * followed, as what they point to is not on other machines.
     */
    public static List<Path> list(Path source, List<Path> less) throws IOException {
        List<Path> files = new ArrayList<>();
        // Troupe's home may hold a head's state, and so this very upload.
        List<Path> skipped = Stream.concat(Stream.of(Home.directory()), less.stream())
                .filter(Files::exists)
                .toList();
        Files.walkFileTree(source, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) throws IOException {
                if (!folder.equals(source) && (folder.endsWith(".git") || isAmong(folder, skipped))) {
                    return FileVisitResult.SKIP_SUBTREE;
                }
                return add(folder);
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                if (!attributes.isRegularFile()) {
                    return leaveOut(file, "it is not a file or a folder");
                }
                return CredentialsFile.isOne(file, attributes.size())
                        ? leaveOut(file, "it holds a cluster's credentials")
                        : add(file);
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException why) throws IOException {
                if (!(why instanceof FileSystemLoopException)) {
                    throw why;
                }
                return leaveOut(file, "it links to a folder that it is in");
            }

            private FileVisitResult add(Path file) throws IOException {
                if (!FileNames.survives(file)) {
                    throw new IOException("the name of " + file + " is not text in this locale's encoding; rename it");
                }
                files.add(file);
                return FileVisitResult.CONTINUE;
            }
        });
        return files;
    }

    private static boolean isAmong(Path folder, List<Path> others) throws IOException {
        for (Path other : others) {
            if (Files.isSameFile(folder, other)) {
                return true;
            }
        }
        return false;
    }

    private static FileVisitResult leaveOut(Path file, String reason) {
        System.err.println("troupe: " + file + " is not shipped, as " + reason);
        return FileVisitResult.CONTINUE;
    }

    /** Writes what {@link #list} finds in a folder to a zip file, and returns it. */
    public static List<Path> pack(Path folder, List<Path> less, Path archive) throws IOException {
        List<Path> files = list(folder, less).stream()
                .filter(file -> !file.equals(folder)
                        && !file.toAbsolutePath().normalize().equals(archive))
                .toList();
        if (files.stream().mapToLong(file -> file.toFile().length()).sum() > MOST_BYTES) {
            throw new IOException("it has over " + (MOST_BYTES >> 30)
                    + " GiB; set working_dir to a folder that has only what the program needs");
        }
        try (ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(archive)))) {
            zip.setLevel(Deflater.BEST_SPEED);
            for (Path file : files) {
                ZipEntry entry = new ZipEntry(folder.relativize(file) + (Files.isDirectory(file) ? "/" : ""));
                entry.setExtra(Files.isExecutable(file) ? EXECUTABLE : null);
                zip.putNextEntry(entry);
                if (!entry.isDirectory()) {
                    Files.copy(file, zip);
                }
            }
        }
        return files;
    }

    static void unpack(InputStream archive, Path folder) throws IOException {
        try (GuardedZip zip = new GuardedZip(archive, folder, MOST_BYTES)) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Path file = zip.placeOf(entry);
                if (entry.isDirectory()) {
                    Files.createDirectories(file);
                } else {
                    Files.copy(zip, file);
                    var _ = Arrays.equals(entry.getExtra(), EXECUTABLE)
                            && file.toFile().setExecutable(true);
                }
            }
        }
    }
}
