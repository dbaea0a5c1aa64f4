package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a host of entities tells its kind's record, several times a second.
 *
 * @param calls how many it has answered
 * @param idle it has had no call for a while, and has nothing to finish
 * @param busy more hosts would help
 * @param owing since its last report, its entities have had calls to others under way that nobody waits for
 * @param stopping it takes no more shards
 * @param stored whether it has reached the storage
 * @param trouble why it has not; null while it tries, and afterwards
 * @param hopeless the trouble will not pass
 */
public record ShardReport(
        RefId host,
        List<Shard> shards,
        long calls,
        boolean idle,
        boolean busy,
        boolean owing,
        boolean stopping,
        boolean stored,
        @Nullable String trouble,
        boolean hopeless) {

    /**
     * One shard, by its number.
     *
     * @param closedUpTo the last epoch in which it takes no calls here
     * @param entities how many are stored; negative if that is not known
     * @param inMemory how many of them are alive
     */
    public record Shard(long closedUpTo, long entities, int inMemory) {}
}
