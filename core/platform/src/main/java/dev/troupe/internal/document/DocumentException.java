package dev.troupe.internal.document;

import dev.troupe.internal.spi.Excerpt;
import java.nio.file.Path;

/** A mistake in a user's file. The message starts with the file and, where there is one, the line. */
public final class DocumentException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    DocumentException(Path file, int line, String problem) {
        super(file + (line > 0 ? ":" + line : "") + ": " + Excerpt.within(problem));
    }
}
