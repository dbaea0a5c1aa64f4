package dev.troupe;

import org.jspecify.annotations.Nullable;

/** The cluster cannot be reached, refuses this driver, or has ended the job. */
public final class ClusterUnavailableException extends TroupeException {
    private static final long serialVersionUID = 1;

    public ClusterUnavailableException(String message) {
        super(message);
    }

    public ClusterUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
