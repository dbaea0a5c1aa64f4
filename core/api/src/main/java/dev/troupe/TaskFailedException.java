package dev.troupe;

import org.jspecify.annotations.Nullable;

/** A task or an actor call threw. The cause is what it threw, with its remote stack. */
public final class TaskFailedException extends TroupeException {
    private static final long serialVersionUID = 1;

    public TaskFailedException(String message) {
        super(message);
    }

    public TaskFailedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
