package dev.troupe.internal.watch;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;

import dev.troupe.internal.process.Locales;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the files that a thread can change without naming them again. */
final class OpenFiles {
    private OpenFiles() {}

    /** Returns the keys of those that it has open for writing, or has mapped so. */
    static Set<Object> writtenBy(int thread) {
        Set<Object> keys = new HashSet<>();
        Stream.ofNullable(new File("/proc/" + thread + "/fd").listFiles())
                .flatMap(Stream::of)
                .map(File::toPath)
                .filter(OpenFiles::isForWriting)
                .forEach(descriptor -> keyOf(descriptor).ifPresent(keys::add));
        try {
            new String(Files.readAllBytes(Path.of("/proc/" + thread + "/maps")), Locales.NATIVE)
                    .lines()
                    .filter(line -> line.contains("s ") && line.matches("\\S+ ...s .* /.*"))
                    .forEach(line -> keyOf(Path.of(line.substring(line.indexOf(" /") + 1)))
                            .ifPresent(keys::add));
        } catch (IOException | InvalidPathException _) {
            // It has ended.
        }
        return keys;
    }

    private static boolean isForWriting(Path descriptor) {
        try {
            return Files.getPosixFilePermissions(descriptor, NOFOLLOW_LINKS).contains(OWNER_WRITE);
        } catch (IOException _) {
            return false;
        }
    }

    /** Returns what tells a file from all others, whatever its name. */
    static Optional<Object> keyOf(Path file) {
        try {
            return Optional.ofNullable(
                    Files.readAttributes(file, BasicFileAttributes.class).fileKey());
        } catch (IOException _) {
            return Optional.empty();
        }
    }
}
