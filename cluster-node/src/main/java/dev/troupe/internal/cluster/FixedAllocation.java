package dev.troupe.internal.cluster;

import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.cluster.sharding.ShardCoordinator;
import org.apache.pekko.dispatch.Futures;
import scala.collection.immutable.IndexedSeq;
import scala.concurrent.Future;

/** Gives a shard to the head that has the fewest, where it stays for as long as that head does. */
final class FixedAllocation extends ShardCoordinator.AbstractShardAllocationStrategy {
    @Override
    public Future<ActorRef> allocateShard(ActorRef requester, String shard, Map<ActorRef, IndexedSeq<String>> regions) {
        return Futures.successful(Collections.min(
                        regions.entrySet(),
                        Comparator.comparingInt(region -> region.getValue().size()))
                .getKey());
    }

    @Override
    public Future<Set<String>> rebalance(Map<ActorRef, IndexedSeq<String>> regions, Set<String> inProgress) {
        return Futures.successful(Set.of());
    }
}
