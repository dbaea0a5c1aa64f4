package dev.troupe.internal.process;

import dev.troupe.internal.spi.Excerpt;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

public final class FileNames {
    private FileNames() {}

    /** Returns the one way to write the name of a file in a command's folder. */
    public static String normal(String name) {
        List<String> parts = Stream.of(name.split("/", -1))
                .filter(part -> !part.isEmpty() && !part.equals("."))
                .toList();
        if (parts.isEmpty() || parts.contains("..") || name.startsWith("/") || name.contains("\0")) {
            throw new IllegalArgumentException("'" + Excerpt.of(name)
                    + "' is not the name of a file inside the command's folder, such as data.txt or in/data.txt");
        }
        return String.join("/", parts);
    }

    /** Returns false if a name has bytes that are no text in the locale's encoding, so that its string means another file. */
    public static boolean survives(Path file) {
        try {
            return Path.of(file.toString()).equals(file);
        } catch (InvalidPathException e) {
            return false;
        }
    }
}
