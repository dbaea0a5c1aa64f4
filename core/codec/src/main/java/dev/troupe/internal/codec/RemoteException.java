package dev.troupe.internal.codec;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stands in for an exception that could not travel, or whose class is missing here. It prints as that one would. */
@SuppressWarnings("OverrideThrowableToString") // A stack trace must show the original's class, and not this one.
final class RemoteException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final List<String> types;

    RemoteException(List<String> types, String summary, @Nullable Throwable cause) {
        super(summary, cause);
        this.types = types;
    }

    List<String> types() {
        return types;
    }

    @Override
    public String toString() {
        return String.valueOf(getMessage());
    }
}
