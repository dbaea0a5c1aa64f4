package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** The peer sent bytes that are not this version of Troupe's protocol. */
public final class WireException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public WireException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
