package dev.troupe.internal.store;

import java.nio.file.Path;
import java.time.Duration;

/**
 * What the store takes as given.
 *
 * @param stallLimit how long a peer may make no progress
 */
record Tuning(Path sharedMemory, Duration stallLimit, int fetches, long fetchBytes, long codeCacheBytes) {
    static final Tuning STANDARD = new Tuning(Path.of("/dev/shm"), Duration.ofSeconds(20), 8, 512L << 20, 8L << 30);
}
