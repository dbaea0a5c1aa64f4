package dev.troupe.internal.journal;

import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Which cluster something belongs to.
 *
 * @param generation how many times the cluster has been founded
 */
public record ClusterIdentity(String clusterId, long generation) {
    /** Returns the identity of a new cluster that has not been founded yet. */
    public static ClusterIdentity fresh() {
        return new ClusterIdentity(
                HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()), 0);
    }

    public ClusterIdentity next() {
        return new ClusterIdentity(clusterId, generation + 1);
    }
}
