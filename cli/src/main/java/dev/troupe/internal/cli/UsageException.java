package dev.troupe.internal.cli;

import java.util.function.Supplier;

/** A command's options are wrong. The message is printed with a pointer to the command's help. */
final class UsageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    UsageException(String message) {
        super(message);
    }

    /** Reads options, and takes what the reader refuses for a usage error. */
    static <T> T check(Supplier<T> reader) {
        try {
            return reader.get();
        } catch (IllegalArgumentException e) {
            throw new UsageException(String.valueOf(e.getMessage()));
        }
    }
}
