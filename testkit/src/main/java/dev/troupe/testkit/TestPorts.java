package dev.troupe.testkit;

import static dev.troupe.internal.spawn.FreePorts.areFree;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

final class TestPorts {
    private static final int PER_NODE = 4;

    // Below the ports that outgoing connections get, so that none takes a node's port while the node is down.
    private static final int FIRST = 12_000;
    private static final int BLOCKS = 5_000;

    /** Counting up keeps this JVM's nodes apart, and starting anywhere makes it unlikely that two JVMs meet. */
    private static final AtomicInteger NEXT =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(BLOCKS));

    private TestPorts() {}

    /** Returns the first of a node's free ports. */
    static int next() {
        for (int tries = 0; tries < BLOCKS; tries++) {
            int first = FIRST + PER_NODE * Math.floorMod(NEXT.getAndIncrement(), BLOCKS);
            if (areFree(first)) {
                return first;
            }
        }
        throw new IllegalStateException("no loopback ports from " + FIRST + " are free for a node");
    }
}
