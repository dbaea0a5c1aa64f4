package dev.troupe.internal.driver;

import dev.troupe.internal.wire.Code;

interface NodeConnector {
    Code code();

    /** Returns whether the job can outlive the node that it is attached to. */
    boolean isMovable();

    void attach(Driver driver);

    /** An attachment that was in use has lost its link. Must not block. */
    void lost(DriverLink driverLink, String reason);

    /** Releases all that it has started. Also called after a failed {@link #attach}. */
    void close();
}
