package dev.troupe;

import org.jspecify.annotations.Nullable;

/** A value cannot travel between processes. The message names the field and the class. */
public final class SerializationException extends TroupeException {
    private static final long serialVersionUID = 1;

    public SerializationException(String message) {
        super(message);
    }

    public SerializationException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
