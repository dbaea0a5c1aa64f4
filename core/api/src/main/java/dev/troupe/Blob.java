package dev.troupe;

import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** A file's content in the object store. It is read in place, and is never whole on the heap. */
public interface Blob {
    /** Returns the length in bytes. */
    long size();

    /** Returns a stream of the content, from its start. */
    InputStream open();

    /**
     * Writes the content to a file, replacing any that is there.
     *
     * @throws UncheckedIOException if the file cannot be written
     */
    void copyTo(Path file);
}
