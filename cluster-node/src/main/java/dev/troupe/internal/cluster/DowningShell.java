package dev.troupe.internal.cluster;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import dev.troupe.internal.cluster.core.DowningRules;
import dev.troupe.internal.cluster.core.DowningRules.Complaint;
import dev.troupe.internal.cluster.core.DowningRules.Listed;
import dev.troupe.internal.wire.NodeId;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.Address;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.Member;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.Reachability;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.jdk.javaapi.CollectionConverters;

/** Feeds {@link DowningRules} with cluster events and answers to pings, and does what they decide. */
final class DowningShell extends AbstractActorWithTimers {
    private static final Logger LOG = LoggerFactory.getLogger(DowningShell.class);

    /** Published on the event stream when a member's process has plainly ended. */
    record Died(NodeId node) {}

    /** Published when a member refuses a connection, but never accepted one. */
    record Refused(NodeId node) {}

    private record Tick() {}

    private final Cluster cluster = Cluster.get(getContext().getSystem());
    private final NodeId self = new NodeId(cluster.selfUniqueAddress().longUid());
    private final Map<NodeId, Member> members = new LinkedHashMap<>();
    private final DowningRules rules;
    private List<Complaint> complaints = List.of();
    private Set<NodeId> givenUp = Set.of();
    private boolean leader;

    DowningShell() {
        Config config = getContext().getSystem().settings().config().getConfig("troupe.cluster");
        rules = new DowningRules(
                self,
                config.getDuration("silence").toMillis(),
                config.getDuration("quarrel").toMillis());
    }

    @Override
    public void preStart() {
        cluster.subscribe(
                getSelf(),
                ClusterEvent.initialStateAsEvents(),
                ClusterEvent.MemberEvent.class,
                ClusterEvent.LeaderChanged.class,
                ClusterEvent.ReachabilityChanged.class);
        getContext().getSystem().getEventStream().subscribe(getSelf(), Died.class);
        getContext().getSystem().getEventStream().subscribe(getSelf(), Refused.class);
        getContext().getSystem().getEventStream().subscribe(getSelf(), Probes.Health.class);
    }

    @Override
    public Receive createReceive() {
        return receiveBuilder().matchAny(this::receive).build();
    }

    private void receive(Object message) {
        long now = LedgerShell.nowMs();
        switch (message) {
            case ArteryMessage.Ping _ -> getSender().tell(new ArteryMessage.Pong(self), getSelf());
            case ArteryMessage.Pong(NodeId from) -> {
                rules.answered(from, now);
                rules.decide(now).forEach(this::perform);
            }
            case Died(NodeId node) -> {
                rules.died(node);
                rules.tick(now).forEach(this::perform);
            }
            case Refused(NodeId node) -> rules.refused(node);
            case Probes.Health health -> {
                rules.starvationChanged(health.slowdown(), health.slowdowns());
                if (!givenUp.equals(health.givenUp())) {
                    givenUp = health.givenUp();
                    showView(now);
                }
            }
            case Tick _ -> rules.tick(now).forEach(this::perform);
            case ClusterEvent.ClusterDomainEvent event -> {
                note(event);
                showView(now);
            }
            default -> unhandled(message);
        }
        if (rules.busy() && !getTimers().isTimerActive(Tick.class)) {
            getTimers().startSingleTimer(Tick.class, new Tick(), Duration.ofMillis(DowningRules.TICK_MS));
        }
    }

    private void showView(long nowMs) {
        List<Complaint> all = Stream.concat(
                        complaints.stream(), givenUp.stream().map(node -> new Complaint(self, node)))
                .distinct()
                .toList();
        rules.viewChanged(members.values().stream().map(DowningShell::listed).toList(), all, leader, nowMs);
    }

    private void note(ClusterEvent.ClusterDomainEvent event) {
        switch (event) {
            case ClusterEvent.MemberRemoved removed -> members.remove(Membership.idOf(removed.member()));
            case ClusterEvent.MemberExited exited -> members.remove(Membership.idOf(exited.member()));
            case ClusterEvent.MemberEvent change -> members.put(Membership.idOf(change.member()), change.member());
            case ClusterEvent.LeaderChanged change ->
                leader = cluster.selfAddress().equals(change.getLeader());
            case ClusterEvent.ReachabilityChanged change -> complaints = complaints(change.reachability());
            default -> {}
        }
    }

    private void perform(DowningRules.Effect effect) {
        switch (effect) {
            case DowningRules.Ping(NodeId node) ->
                getContext()
                        .actorSelection(getSelf().path().toStringWithAddress(address(node)))
                        .tell(new ArteryMessage.Ping(), getSelf());
            case DowningRules.Down(NodeId node, String reason) -> {
                LOG.warn("Node {} at {} is declared down: {}", node, Membership.firstPortOf(address(node)), reason);
                cluster.down(address(node));
            }
        }
    }

    private Address address(NodeId node) {
        return requireNonNull(members.get(node)).address();
    }

    private static Listed listed(Member member) {
        return new Listed(
                Membership.idOf(member),
                MemberConfig.headsIn(member.getRoles()),
                member.status().equals(MemberStatus.down()),
                member.upNumber());
    }

    private static List<Complaint> complaints(Reachability reachability) {
        return CollectionConverters.asJava(reachability.records()).stream()
                .filter(record -> !reachability.isReachable(record.observer(), record.subject()))
                .map(record -> new Complaint(
                        new NodeId(record.observer().longUid()),
                        new NodeId(record.subject().longUid())))
                .toList();
    }
}
