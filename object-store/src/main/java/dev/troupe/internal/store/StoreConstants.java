package dev.troupe.internal.store;

import java.nio.file.Path;
import java.time.Duration;

/**
 * What the store takes as given.
 *
 * @param stallLimit how long a peer may make no progress
 */
record StoreConstants(Path sharedMemory, Duration stallLimit, int fetches, long fetchBytes, long codeCacheBytes) {
    static final StoreConstants STANDARD =
            new StoreConstants(Path.of("/dev/shm"), Duration.ofSeconds(20), 8, 512L << 20, 8L << 30);
}
