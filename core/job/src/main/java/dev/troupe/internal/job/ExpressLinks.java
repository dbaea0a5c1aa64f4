package dev.troupe.internal.job;

import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerAddress;
import dev.troupe.internal.wire.WorkerId;

/** A driver's connections to workers. One may never open, may close at any time, and may lose what it is given. */
public interface ExpressLinks {
    /** Returns how many quick calls, one at a time, make a connection to their worker worth its handshake. */
    int callsToOpen();

    /** Returns how soon after the last a call must come to count as quick. */
    long quickMs();

    /** Replaces any connection to that worker. What comes back goes to {@link JobCore#fromLane}. */
    void dial(WorkerAddress address);

    boolean isOpen(WorkerId worker);

    void send(WorkerId worker, ToProcess batch);

    void close(WorkerId worker);
}
