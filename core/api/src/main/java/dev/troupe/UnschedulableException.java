package dev.troupe;

import org.jspecify.annotations.Nullable;

/**
 * No node could ever hold the resources that a task or an actor asks for, or a wait for room could never end: its nodes
 * are full of blocked tasks, or its job of unfinished ones.
 */
public final class UnschedulableException extends TroupeException {
    private static final long serialVersionUID = 1;

    public UnschedulableException(String message) {
        super(message);
    }

    public UnschedulableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
