package dev.troupe;

import org.jspecify.annotations.Nullable;

/** A node's object store could make no room for a value, in memory or on disk. */
public final class StoreFullException extends TroupeException {
    private static final long serialVersionUID = 1;

    public StoreFullException(String message) {
        super(message);
    }

    public StoreFullException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
