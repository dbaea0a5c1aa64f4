package dev.troupe.internal.home;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

public final class Home {
    private Home() {}

    /**
     * Returns the system property {@code troupe.home}, else {@code TROUPE_HOME}, else {@code ~/.troupe}, as an absolute
     * path. The folder may not exist yet.
     */
    public static Path directory() {
        String named = System.getProperty("troupe.home");
        if (named == null || named.isBlank()) {
            named = System.getenv("TROUPE_HOME");
        }
        Path home =
                named == null || named.isBlank() ? Path.of(System.getProperty("user.home"), ".troupe") : Path.of(named);
        return home.toAbsolutePath();
    }

    /** Reads a path as a user writes it, where {@code ~} is the user's own home. */
    public static Path expand(String path) {
        return path.equals("~") || path.startsWith("~/")
                ? Path.of(System.getProperty("user.home"), path.substring(1))
                : Path.of(path);
    }

    /** Makes a folder and its missing parents, for their owner alone whatever the umask, and returns it. */
    public static Path create(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        return folder;
    }

    /** Makes an empty file, for its owner alone whatever the umask, unless it exists, and returns it. */
    public static Path createFile(Path file) throws IOException {
        try {
            return Files.createFile(
                    file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        } catch (FileAlreadyExistsException _) {
            return file;
        }
    }
}
