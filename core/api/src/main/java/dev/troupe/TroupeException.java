package dev.troupe;

import org.jspecify.annotations.Nullable;

/** The base of every failure that Troupe reports. */
public class TroupeException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public TroupeException(String message) {
        super(message);
    }

    public TroupeException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
