package dev.troupe.internal.process;

import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where temporary files go. On Linux the JDK ignores {@code TMPDIR}, by which batch systems name a job's disk. */
public final class TemporaryFolder {
    public static final Path STANDARD = Path.of("/tmp");

    private TemporaryFolder() {}

    public static Path path() {
        return choose(System.getProperty("java.io.tmpdir"), System.getenv("TMPDIR"));
    }

    /** A variable that names no usable folder, as one from another machine may, is passed over as other programs do. */
    static Path choose(String property, @Nullable String variable) {
        Path given = Path.of(property).toAbsolutePath();
        if (!given.equals(STANDARD) || variable == null || variable.isEmpty()) {
            return given;
        }
        try {
            Path named = Path.of(variable).toAbsolutePath();
            return Files.isDirectory(named) && Files.isWritable(named) ? named : given;
        } catch (InvalidPathException e) {
            return given;
        }
    }
}
