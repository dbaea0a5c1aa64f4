package dev.troupe.internal.cluster;

import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.wire.NodeId;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;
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
    private final Consumer<String> refused;

    /** Until its name is known to be free, this member does not count itself as up. */
    private boolean hasName = Configuration.nameIn(cluster.getSelfRoles()).isEmpty();

    Membership(Roster roster, Consumer<String> expelled, Consumer<String> refused) {
        this.refused = refused;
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
            case ClusterEvent.CurrentClusterState state -> claimName(state);
            default -> unhandled(event);
        }
    }

    private void claimName(ClusterEvent.CurrentClusterState state) {
        List<org.apache.pekko.cluster.Member> up = StreamSupport.stream(
                        state.getMembers().spliterator(), false)
                .filter(member -> member.status().equals(MemberStatus.up()))
                .toList();
        up.stream()
                .filter(this::isSelf)
                .findAny()
                .ifPresent(self -> Admission.nameInUse(
                                named(self), up.stream().map(Membership::named).toList())
                        .ifPresentOrElse(refused, () -> {
                            hasName = true;
                            changed(self);
                        }));
    }

    /** Returns whether this member knows of another with its name. Safe for any thread. */
    static boolean hasNamesake(Cluster cluster) {
        Admission.Named self = named(cluster.selfMember());
        return StreamSupport.stream(cluster.state().getMembers().spliterator(), false)
                .map(Membership::named)
                .anyMatch(self::clashesWith);
    }

    private static Admission.Named named(org.apache.pekko.cluster.Member member) {
        return new Admission.Named(
                Configuration.nameIn(member.getRoles()).orElse(""), firstPortOf(member.address()), member.upNumber());
    }

    private boolean isSelf(org.apache.pekko.cluster.Member member) {
        return member.uniqueAddress().equals(cluster.selfUniqueAddress());
    }

    private void changed(org.apache.pekko.cluster.Member member) {
        NodeId node = idOf(member);
        if (member.status().equals(MemberStatus.down()) || member.status().equals(MemberStatus.removed())) {
            if (isSelf(member)) {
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
        if (up && !hasName && isSelf(member)) {
            // The events of one round of gossip come in no useful order, so the name is judged by the whole state.
            cluster.sendCurrentClusterState(getSelf());
            up = false;
        }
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
