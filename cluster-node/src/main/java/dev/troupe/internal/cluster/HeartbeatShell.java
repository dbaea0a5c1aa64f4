package dev.troupe.internal.cluster;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import dev.troupe.internal.cluster.core.Heartbeats;
import dev.troupe.internal.wire.NodeId;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSelection;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.InternalClusterAction;
import org.apache.pekko.cluster.Member;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.event.EventStream;
import org.apache.pekko.remote.FailureDetector;
import org.apache.pekko.remote.RemoteActorRefProvider;
import org.apache.pekko.remote.UniqueAddress;
import org.apache.pekko.remote.artery.ArteryTransport;
import org.apache.pekko.remote.artery.OutboundHandshake;

/** Sends and answers the heartbeats that {@link Heartbeats} wants, and has gossip spread its verdicts. */
final class HeartbeatShell extends AbstractActorWithTimers {
    private static final String NAME = "troupe-heartbeats";

    /** Pekko takes a member with no detector for reachable. So this one is made only for a member that is silent. */
    public static final class Verdict implements FailureDetector {
        /** Pekko calls this, and requires the parameters. */
        public Verdict(Config config, EventStream events) {}

        @Override
        public boolean isAvailable() {
            return false;
        }

        @Override
        public boolean isMonitoring() {
            return true;
        }

        @Override
        public void heartbeat() {}
    }

    private record Round() {}

    private final Cluster cluster = Cluster.get(getContext().getSystem());
    private final NodeId self = new NodeId(cluster.selfUniqueAddress().longUid());
    private final Map<NodeId, Member> members = new HashMap<>();
    private final Map<NodeId, ActorSelection> shells = new HashMap<>();
    private final FrameSender frames;
    private final Heartbeats heartbeats;
    private final Set<NodeId> unreachable = new HashSet<>();

    /** Those that have answered, and so know this member. */
    private final Set<NodeId> greeted = new HashSet<>();

    private Set<Address> accused = Set.of();
    private boolean viewIsStale;

    private HeartbeatShell(FrameSender frames) {
        this.frames = frames;
        Duration pause = cluster.settings().FailureDetectorConfig().getDuration("acceptable-heartbeat-pause");
        heartbeats = new Heartbeats(self, (int) Math.max(1, Math.ceilDiv(pause.toMillis(), Heartbeats.ROUND_MS)));
    }

    /** Returns the actor, which should be told of probes and their answers. */
    static ActorRef start(ExtendedActorSystem system, FrameSender frames) {
        return system.systemActorOf(
                Props.create(HeartbeatShell.class, () -> new HeartbeatShell(frames))
                        .withDispatcher("pekko.actor.internal-dispatcher"),
                NAME);
    }

    @Override
    public void preStart() {
        cluster.failureDetector().reset();
        cluster.subscribe(
                getSelf(),
                ClusterEvent.initialStateAsEvents(),
                ClusterEvent.MemberEvent.class,
                ClusterEvent.ReachabilityEvent.class);
        getTimers().startTimerWithFixedDelay(Round.class, new Round(), Duration.ofMillis(Heartbeats.ROUND_MS));
    }

    @Override
    public Receive createReceive() {
        return receiveBuilder().matchAny(this::receive).build();
    }

    private void receive(Object message) {
        // A member that is down is removed only once it is silent.
        if (cluster.isTerminated()) {
            return;
        }
        switch (message) {
            case ArteryMessage.Heartbeat(NodeId from, boolean answer) -> heard(from, answer);
            case ArteryMessage.Probe(NodeId from) -> heartbeats.called(from);
            case ArteryMessage.Probed probed -> heartbeats.answeredProbe(probed.from());
            case Round _ -> round();
            case ClusterEvent.MemberRemoved removed -> forget(Membership.idOf(removed.member()));
            case ClusterEvent.MemberEvent change -> members.put(Membership.idOf(change.member()), change.member());
            case ClusterEvent.UnreachableMember change -> unreachable.add(Membership.idOf(change.member()));
            case ClusterEvent.ReachableMember change -> unreachable.remove(Membership.idOf(change.member()));
            default -> unhandled(message);
        }
        viewIsStale |= message instanceof ClusterEvent.ClusterDomainEvent;
        if (message instanceof Round || !accused.isEmpty()) {
            report(message instanceof Round);
        }
    }

    private void forget(NodeId node) {
        members.remove(node);
        shells.remove(node);
        greeted.remove(node);
        unreachable.remove(node);
    }

    private void heard(NodeId from, boolean answer) {
        if (answer) {
            heartbeats.answered(from);
            if (members.containsKey(from)) {
                greeted.add(from);
            }
        } else {
            heartbeats.called(from);
            // Gossip may not have brought the caller yet.
            (members.containsKey(from)
                            ? shellOf(from)
                            : getContext().actorSelection(getSender().path()))
                    .tell(new ArteryMessage.Heartbeat(self, true), getSelf());
        }
    }

    private void round() {
        if (viewIsStale) {
            viewIsStale = false;
            heartbeats.viewChanged(members.values().stream().map(this::listed).toList());
        }
        frames.takeRecipients(heartbeats::sentTo);
        for (NodeId node : heartbeats.round()) {
            if (!greeted.contains(node)) {
                introduce(requireNonNull(members.get(node)));
            }
            shellOf(node).tell(new ArteryMessage.Heartbeat(self, false), getSelf());
        }
    }

    /**
     * Artery shuns an address whose member was removed, and a successor there drops our messages, until the two have shaken
     * hands. It reconnects without doing so, and would do it by itself only much later.
     */
    private void introduce(Member member) {
        var provider =
                (RemoteActorRefProvider) ((ExtendedActorSystem) getContext().getSystem()).provider();
        var artery = (ArteryTransport) provider.transport();
        var state = artery.association(member.address()).associationState();
        long uid = member.uniqueAddress().longUid();
        if (state.isQuarantined() && !state.isQuarantined(uid)) {
            var _ = artery.completeHandshake(new UniqueAddress(member.address(), uid));
        }
        artery.sendControl(
                member.address(), new OutboundHandshake.HandshakeReq(artery.localAddress(), member.address()));
    }

    private Heartbeats.Listed listed(Member member) {
        NodeId node = Membership.idOf(member);
        return new Heartbeats.Listed(
                node,
                member.hasRole(MemberConfig.HEAD),
                member.status().equals(MemberStatus.up()) && !unreachable.contains(node),
                member.upNumber());
    }

    /** Artery gives a heartbeat the connection for its own signals only if it is sent to a selection. */
    private ActorSelection shellOf(NodeId node) {
        return shells.computeIfAbsent(
                node,
                _ -> getContext()
                        .actorSelection(getSelf()
                                .path()
                                .toStringWithAddress(
                                        requireNonNull(members.get(node)).address())));
    }

    /** Gossip may undo a verdict, so each round repeats them. */
    private void report(boolean repeat) {
        Set<Address> before = accused;
        accused = new HashSet<>();
        for (NodeId node : heartbeats.silent()) {
            Member member = members.get(node);
            if (member != null) {
                accused.add(member.address());
            }
        }
        if (!accused.equals(before) || (repeat && !accused.isEmpty())) {
            before.stream().filter(address -> !accused.contains(address)).forEach(cluster.failureDetector()::remove);
            accused.forEach(cluster.failureDetector()::heartbeat);
            cluster.clusterCore().tell(InternalClusterAction.ReapUnreachableTick$.MODULE$, ActorRef.noSender());
        }
    }
}
