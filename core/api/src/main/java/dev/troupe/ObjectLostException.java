package dev.troupe;

import org.jspecify.annotations.Nullable;

/** Every copy of a value was lost, and it cannot be rebuilt. */
public final class ObjectLostException extends TroupeException {
    private static final long serialVersionUID = 1;

    public ObjectLostException(String message) {
        super(message);
    }

    public ObjectLostException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
