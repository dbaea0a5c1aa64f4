package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.Probes.Lane;
import dev.troupe.internal.cluster.core.Starvation;
import dev.troupe.internal.wire.NodeId;
import java.time.Duration;
import java.util.List;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.cluster.Cluster;

/**
 * Measures this member's {@link Starvation}, answers probes, and on a head sends them. After each round it publishes
 * {@link Probes.Health} on the event stream, unless all stays fine. The lanes take turns, so that a probe stands in for each heartbeat.
 */
final class ProbeShell extends AbstractActorWithTimers {
    private static final String NAME = "troupe-probes";
    private static final String DISPATCHER = "pekko.actor.internal-dispatcher";
    static final String PATH = "/system/" + NAME;

    /** Artery picks the lane by the recipient's path, and {@code reference.conf} lists this one with that of the frames. */
    static final String FRAMES_PATH = PATH + "/frames";

    private record Round() {}

    private record HalfRound(List<Peer> others) {}

    private record ByFrameLane(ArteryMessage message) {}

    private final ExtendedActorSystem system =
            (ExtendedActorSystem) getContext().getSystem();
    private final Duration interval = system.settings().config().getDuration("troupe.cluster.probe-interval");
    private final ActorRef frameLane =
            getContext().actorOf(Props.create(FrameLane.class, FrameLane::new).withDispatcher(DISPATCHER), "frames");
    private final MachineLoad load = new MachineLoad();
    private final Starvation starvation = new Starvation();
    private final Probes probes = new Probes();
    private final NodeId self;
    private final boolean head;
    private final MemberList memberList;
    private final ActorRef heartbeats;
    private long dueAtMs = LedgerShell.nowMs();

    private ProbeShell(NodeId self, boolean head, MemberList memberList, ActorRef heartbeats) {
        this.self = self;
        this.head = head;
        this.heartbeats = heartbeats;
        this.memberList = memberList;
    }

    static void start(
            ExtendedActorSystem system, NodeId self, boolean head, MemberList memberList, ActorRef heartbeats) {
        system.systemActorOf(
                Props.create(ProbeShell.class, () -> new ProbeShell(self, head, memberList, heartbeats))
                        .withDispatcher(DISPATCHER),
                NAME);
    }

    @Override
    public void preStart() {
        round();
    }

    @Override
    public Receive createReceive() {
        return receiveBuilder()
                .match(Round.class, _ -> round())
                .match(HalfRound.class, half -> probe(half.others(), FRAMES_PATH, frameLane))
                .match(ArteryMessage.class, message -> arrived(message, Lane.ORDINARY))
                .match(ByFrameLane.class, wrapped -> arrived(wrapped.message(), Lane.FRAMES))
                .build();
    }

    private void arrived(ArteryMessage message, Lane lane) {
        heartbeats.tell(message, getSelf());
        if (message instanceof ArteryMessage.Probed(NodeId from, double slowdown)) {
            probes.answered(from, lane, slowdown);
        } else if (message instanceof ArteryMessage.Probe
                && !Cluster.get(system).isTerminated()) {
            getSender().tell(new ArteryMessage.Probed(self, starvation.slowdown()), ActorRef.noSender());
        }
    }

    private void round() {
        long now = LedgerShell.nowMs();
        starvation.sampled(load.perCore(), now - dueAtMs, now);
        List<Peer> others = head
                ? memberList.peers().stream()
                        .filter(peer -> peer.up() && !peer.node().equals(self))
                        .toList()
                : List.of();
        Probes.Health health = probes.round(others.stream().map(Peer::node).toList(), starvation.slowdown());
        if (probes.isNews(health)) {
            system.getEventStream().publish(health);
        }
        probe(others, PATH, getSelf());
        if (!others.isEmpty()) {
            getTimers().startSingleTimer(HalfRound.class, new HalfRound(others), interval.dividedBy(2));
        }
        dueAtMs = LedgerShell.nowMs() + interval.toMillis();
        getTimers().startSingleTimer(Round.class, new Round(), interval);
    }

    private void probe(List<Peer> others, String path, ActorRef answerTo) {
        for (Peer peer : others) {
            system.provider()
                    .resolveActorRef(Membership.arteryAt(peer.address()) + path)
                    .tell(new ArteryMessage.Probe(self), answerTo);
        }
    }

    private static final class FrameLane extends AbstractActor {
        @Override
        public Receive createReceive() {
            return receiveBuilder()
                    .match(
                            ArteryMessage.class,
                            message -> getContext().getParent().forward(new ByFrameLane(message), getContext()))
                    .build();
        }
    }
}
