package dev.troupe;

import org.jspecify.annotations.Nullable;

/** A task was cancelled, or the thread that waited for it was interrupted. */
public final class CancelledException extends TroupeException {
    private static final long serialVersionUID = 1;

    public CancelledException(String message) {
        super(message);
    }

    public CancelledException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
