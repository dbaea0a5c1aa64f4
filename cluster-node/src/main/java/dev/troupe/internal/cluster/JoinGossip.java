package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.core.GossipPace;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.UntypedAbstractActor;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.InternalClusterAction;
import org.apache.pekko.cluster.MemberStatus;
import org.jspecify.annotations.Nullable;

/**
 * Takes the waits out of a join. Left to its timers, Pekko needs rounds of gossip until all have seen the newcomer, a tick
 * of the leader to move it up, and more rounds until it hears of that. Here the heads and the leader take each step as soon
 * as the last is done, by two internal messages of Pekko's. These only bring forward what its timers do anyway.
 */
final class JoinGossip extends UntypedAbstractActor {
    private final Cluster cluster = Cluster.get(getContext().getSystem());
    private final Set<Address> members = new LinkedHashSet<>();
    private final Set<Address> joining = new HashSet<>();
    private @Nullable Address leader;
    private boolean owesNews;

    @Override
    public void preStart() {
        cluster.subscribe(
                getSelf(),
                ClusterEvent.initialStateAsEvents(),
                ClusterEvent.MemberEvent.class,
                ClusterEvent.LeaderChanged.class,
                ClusterEvent.SeenChanged.class);
    }

    @Override
    public void onReceive(Object event) {
        switch (event) {
            case ClusterEvent.MemberEvent change ->
                changed(change.member().address(), change.member().status());
            case ClusterEvent.LeaderChanged change -> leader = change.getLeader();
            case ClusterEvent.SeenChanged seen -> {
                if (seen.convergence() && !joining.isEmpty()) {
                    allHaveSeen();
                } else if (seen.convergence() && owesNews) {
                    // Otherwise each would ask others whether they have seen it, and open connections for that.
                    owesNews = false;
                    members.forEach(this::gossipTo);
                }
            }
            default -> unhandled(event);
        }
    }

    private void changed(Address member, MemberStatus status) {
        boolean joins = status.equals(MemberStatus.joining());
        boolean cameUp = !joins && joining.remove(member) && status.equals(MemberStatus.up());
        if (joins) {
            joining.add(member);
        }
        if (status.equals(MemberStatus.removed())) {
            members.remove(member);
        } else {
            members.add(member);
        }
        if ((joins && isHead()) || (cameUp && leads())) {
            gossipTo(member);
            if (members.size() <= GossipPace.MOST_TOLD) {
                owesNews |= cameUp;
                members.stream().filter(other -> !other.equals(member)).forEach(this::gossipTo);
            }
        }
    }

    private void allHaveSeen() {
        if (leads()) {
            tell(InternalClusterAction.LeaderActionsTick$.MODULE$);
        } else if (isHead() && leader != null) {
            gossipTo(leader);
        }
    }

    private boolean isHead() {
        return cluster.getSelfRoles().contains(MemberConfig.HEAD);
    }

    private boolean leads() {
        return cluster.selfAddress().equals(leader);
    }

    private void gossipTo(Address member) {
        tell(new InternalClusterAction.SendGossipTo(member));
    }

    private void tell(Object message) {
        cluster.clusterCore().tell(message, ActorRef.noSender());
    }
}
