package dev.troupe.internal.process;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Tells which names of files can travel as text. */
public final class FileNames {
    private FileNames() {}

    /** Returns false if a name has bytes that are no text in the locale's encoding, so that its string means another file. */
    public static boolean survives(Path file) {
        try {
            return Path.of(file.toString()).equals(file);
        } catch (InvalidPathException e) {
            return false;
        }
    }
}
