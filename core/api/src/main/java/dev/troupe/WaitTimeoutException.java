package dev.troupe;

import org.jspecify.annotations.Nullable;

/** A wait ran out of time. What it waited for goes on. */
public final class WaitTimeoutException extends TroupeException {
    private static final long serialVersionUID = 1;

    public WaitTimeoutException(String message) {
        super(message);
    }

    public WaitTimeoutException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
