package dev.troupe.internal.spi;

/** An actor with threads of its own, which must not outlast it in a JVM that goes on. */
public interface ThreadedActor {
    /** Its lease has ended, and no call runs. Unless it was killed, it finishes its work. This must neither wait nor throw. */
    void evicted(boolean killed);
}
