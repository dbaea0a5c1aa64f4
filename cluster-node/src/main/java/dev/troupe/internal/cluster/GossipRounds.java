package dev.troupe.internal.cluster;

import java.time.Duration;
import java.util.stream.StreamSupport;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.InternalClusterAction;
import org.apache.pekko.cluster.MemberStatus;

/**
 * Has Pekko gossip and lead briskly from any change in the membership until all have seen it and nothing is under way.
 * Pekko's own timers, which cost as much when nothing happens, are set to be slow.
 */
final class GossipRounds extends AbstractActorWithTimers {
    /** Pekko gossips up to three times a round, while few have seen a change. */
    private static final int STEPS = 3;

    private record Step() {}

    private final Cluster cluster = Cluster.get(getContext().getSystem());
    private final Duration step = getContext()
            .getSystem()
            .settings()
            .config()
            .getDuration("troupe.cluster.gossip-interval")
            .dividedBy(STEPS);
    private int steps;
    private boolean changed;

    @Override
    public void preStart() {
        cluster.subscribe(
                getSelf(),
                ClusterEvent.initialStateAsEvents(),
                ClusterEvent.MemberEvent.class,
                ClusterEvent.ReachabilityChanged.class,
                ClusterEvent.SeenChanged.class);
    }

    @Override
    public Receive createReceive() {
        return receiveBuilder()
                .match(Step.class, _ -> step())
                .match(ClusterEvent.ClusterDomainEvent.class, _ -> changed())
                .build();
    }

    private void changed() {
        changed = true;
        if (!getTimers().isTimerActive(Step.class)) {
            getTimers().startTimerWithFixedDelay(Step.class, new Step(), step);
        }
    }

    private void step() {
        tell(InternalClusterAction.LeaderActionsTick$.MODULE$);
        if (++steps % STEPS != 0) {
            tell(InternalClusterAction.GossipSpeedupTick$.MODULE$);
            return;
        }
        tell(InternalClusterAction.GossipTick$.MODULE$);
        if (!changed && isSettled()) {
            getTimers().cancel(Step.class);
        }
        changed = false;
    }

    private boolean isSettled() {
        ClusterEvent.CurrentClusterState state = cluster.state();
        return state.unreachable().isEmpty()
                && StreamSupport.stream(state.getMembers().spliterator(), false)
                        .allMatch(member -> member.status().equals(MemberStatus.up())
                                && state.seenBy().contains(member.address()));
    }

    private void tell(Object message) {
        cluster.clusterCore().tell(message, ActorRef.noSender());
    }
}
