package dev.troupe.internal.cluster;

import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.wire.NodeId;
import java.util.function.Consumer;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.MemberStatus;

/**
 * Turns cluster events into the {@link Roster}. A member is gone once it is down, since that is never undone.
 *
 * <p>Being quarantined is not taken as being expelled: any member may quarantine others while it stops, and must not take
 * a head with it. A quarantine that lasts makes the two unreachable to each other, which the heads then settle.
 */
final class Membership extends AbstractActor {
    private final Cluster cluster = Cluster.get(getContext().getSystem());
    private final Roster roster;
    private final Consumer<String> expelled;

    Membership(Roster roster, Consumer<String> expelled) {
        this.roster = roster;
        this.expelled = expelled;
    }

    static NodeId idOf(org.apache.pekko.cluster.Member member) {
        return new NodeId(member.uniqueAddress().longUid());
    }

    static HostPort firstPortOf(Address artery) {
        return new HostPort(artery.getHost().orElseThrow(), artery.getPort().orElseThrow() - HostPort.ARTERY);
    }

    static Address arteryAt(HostPort node) {
        return new Address("pekko", Configuration.SYSTEM, node.uriHost(), node.port() + HostPort.ARTERY);
    }

    @Override
    public void preStart() {
        cluster.subscribe(
                getSelf(),
                ClusterEvent.initialStateAsEvents(),
                ClusterEvent.MemberEvent.class,
                ClusterEvent.ReachabilityEvent.class);
    }

    @Override
    public Receive createReceive() {
        return receiveBuilder().matchAny(this::receive).build();
    }

    private void receive(Object event) {
        switch (event) {
            case ClusterEvent.MemberEvent change -> changed(change.member());
            case ClusterEvent.ReachabilityEvent change -> {
                Peer peer = roster.get(idOf(change.member()));
                if (peer != null) {
                    roster.put(peer.reachable(change instanceof ClusterEvent.ReachableMember));
                }
            }
            default -> unhandled(event);
        }
    }

    private void changed(org.apache.pekko.cluster.Member member) {
        NodeId node = idOf(member);
        if (member.status().equals(MemberStatus.down()) || member.status().equals(MemberStatus.removed())) {
            if (member.uniqueAddress().equals(cluster.selfUniqueAddress())) {
                expelled.accept(
                        "this node was declared down, because it was cut off from a majority of the heads or from another node");
            } else {
                roster.remove(node);
            }
            return;
        }
        Peer known = roster.get(node);
        boolean up = !member.status().equals(MemberStatus.joining())
                && !member.status().equals(MemberStatus.weaklyUp());
        var post = ((ExtendedActorSystem) getContext().getSystem())
                .provider()
                .resolveActorRef(member.address() + Post.PATH);
        roster.put(new Peer(
                node,
                firstPortOf(member.address()),
                member.hasRole(Configuration.HEAD),
                up,
                known == null || known.reachable(),
                member.upNumber(),
                post));
    }
}
