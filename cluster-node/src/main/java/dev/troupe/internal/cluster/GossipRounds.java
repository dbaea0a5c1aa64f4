package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.core.GossipPace;
import java.time.Duration;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.InternalClusterAction;
import org.apache.pekko.cluster.Member;
import org.apache.pekko.cluster.MemberStatus;

/**
 * Has Pekko gossip and lead when {@link GossipPace} says so. Pekko's own timers, which cost as much when nothing happens,
 * are set to be slow.
 */
final class GossipRounds extends AbstractActorWithTimers {
    private record Step() {}

    private final Cluster cluster = Cluster.get(getContext().getSystem());
    private final Duration step = getContext()
            .getSystem()
            .settings()
            .config()
            .getDuration("troupe.cluster.gossip-interval")
            .dividedBy(GossipPace.STEPS);
    private final GossipPace pace = new GossipPace();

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
        pace.changed();
        if (!getTimers().isTimerActive(Step.class)) {
            getTimers().startTimerWithFixedDelay(Step.class, new Step(), step);
        }
    }

    private void step() {
        pace.step(census(cluster.state())).forEach(this::perform);
        if (!pace.busy()) {
            getTimers().cancel(Step.class);
        }
    }

    private static GossipPace.Census census(ClusterEvent.CurrentClusterState state) {
        int up = 0;
        int joining = 0;
        int seen = 0;
        for (Member member : state.getMembers()) {
            up += member.status().equals(MemberStatus.up()) ? 1 : 0;
            joining += member.status().equals(MemberStatus.joining()) ? 1 : 0;
            seen += state.seenBy().contains(member.address()) ? 1 : 0;
        }
        return new GossipPace.Census(
                state.members().size(), up, joining, seen, state.unreachable().size());
    }

    private void perform(GossipPace.Effect effect) {
        Object tick = switch (effect) {
            case LEAD -> InternalClusterAction.LeaderActionsTick$.MODULE$;
            case GOSSIP -> InternalClusterAction.GossipTick$.MODULE$;
            case GOSSIP_IF_URGENT -> InternalClusterAction.GossipSpeedupTick$.MODULE$;
        };
        cluster.clusterCore().tell(tick, ActorRef.noSender());
    }
}
