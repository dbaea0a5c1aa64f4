package dev.troupe;

import org.jspecify.annotations.Nullable;

/** The process or node that ran a task was lost, and the task may not run again. */
public final class WorkerLostException extends TroupeException {
    private static final long serialVersionUID = 1;

    public WorkerLostException(String message) {
        super(message);
    }

    public WorkerLostException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
