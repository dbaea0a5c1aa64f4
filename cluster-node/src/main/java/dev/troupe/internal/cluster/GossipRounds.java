package dev.troupe.internal.cluster;

import java.time.Duration;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.InternalClusterAction;
import org.apache.pekko.cluster.Member;
import org.apache.pekko.cluster.MemberStatus;

/**
 * Has Pekko gossip and lead briskly from any change in the membership until all have seen it and nothing is under way.
 * Pekko's own timers, which cost as much when nothing happens, are set to be slow.
 */
final class GossipRounds extends AbstractActorWithTimers {
    /** Pekko gossips up to three times a round, while few have seen a change. */
    private static final int STEPS = 3;

    /** {@link JoinGossip} usually sees a join through in this time, with no new connections among the other nodes. */
    private static final int STEPS_LEFT_TO_HEADS = 2 * STEPS;

    private record Step() {}

    private final Cluster cluster = Cluster.get(getContext().getSystem());
    private final Duration step = getContext()
            .getSystem()
            .settings()
            .config()
            .getDuration("troupe.cluster.gossip-interval")
            .dividedBy(STEPS);
    private long steps;
    private long unsettledSteps;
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
        ClusterEvent.CurrentClusterState state = cluster.state();
        boolean fullRound = ++steps % STEPS == 0;
        if (isSettled(state)) {
            unsettledSteps = 0;
            if (fullRound && !changed) {
                getTimers().cancel(Step.class);
            }
        } else if (++unsettledSteps > STEPS_LEFT_TO_HEADS || !onlyJoins(state)) {
            tell(
                    fullRound
                            ? InternalClusterAction.GossipTick$.MODULE$
                            : InternalClusterAction.GossipSpeedupTick$.MODULE$);
        }
        changed &= !fullRound;
    }

    private static boolean isSettled(ClusterEvent.CurrentClusterState state) {
        return state.unreachable().isEmpty()
                && members(state)
                        .allMatch(member -> member.status().equals(MemberStatus.up())
                                && state.seenBy().contains(member.address()));
    }

    private static boolean onlyJoins(ClusterEvent.CurrentClusterState state) {
        return state.unreachable().isEmpty()
                && state.members().size() <= JoinGossip.MOST_TOLD
                && members(state)
                        .allMatch(member -> member.status().equals(MemberStatus.up())
                                || member.status().equals(MemberStatus.joining()));
    }

    private static Stream<Member> members(ClusterEvent.CurrentClusterState state) {
        return StreamSupport.stream(state.getMembers().spliterator(), false);
    }

    private void tell(Object message) {
        cluster.clusterCore().tell(message, ActorRef.noSender());
    }
}
