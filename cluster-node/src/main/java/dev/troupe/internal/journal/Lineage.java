package dev.troupe.internal.journal;

import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Which cluster something belongs to.
 *
 * @param generation how many times the cluster has been founded
 */
public record Lineage(String clusterId, long generation) {
    /** Returns the lineage of a new cluster that has not been founded yet. */
    public static Lineage fresh() {
        return new Lineage(
                HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()), 0);
    }

    public Lineage next() {
        return new Lineage(clusterId, generation + 1);
    }
}
