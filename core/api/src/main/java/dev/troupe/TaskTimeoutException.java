package dev.troupe;

import org.jspecify.annotations.Nullable;

/** An attempt at a task ran longer than the task's timeout. */
public final class TaskTimeoutException extends TroupeException {
    private static final long serialVersionUID = 1;

    public TaskTimeoutException(String message) {
        super(message);
    }

    public TaskTimeoutException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
