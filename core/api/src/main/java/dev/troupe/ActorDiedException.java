package dev.troupe;

import org.jspecify.annotations.Nullable;

/** An actor died before it answered a call. If its constructor threw, that is the cause. */
public final class ActorDiedException extends TroupeException {
    private static final long serialVersionUID = 1;

    public ActorDiedException(String message) {
        super(message);
    }

    public ActorDiedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
