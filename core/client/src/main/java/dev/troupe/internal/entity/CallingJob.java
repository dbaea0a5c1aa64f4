package dev.troupe.internal.entity;

import dev.troupe.internal.entity.core.Turn;
import dev.troupe.internal.session.Session;

/** A job in a host's JVM: the host's own, or one that calls its entities. */
public interface CallingJob extends Turn.Caller {
    Session session();

    ClassLoader loader();

    /** Sends the answers that have been given. */
    void flush();

    /** Has another thread send them, with those that follow at once. */
    void flushSoon();
}
