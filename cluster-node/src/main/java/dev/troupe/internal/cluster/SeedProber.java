package dev.troupe.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.troupe.TroupeException;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.grpc.NodeProbe;
import dev.troupe.internal.grpc.ProbeResult;
import dev.troupe.internal.grpc.ProbeResult.Description;
import dev.troupe.internal.journal.ClusterIdentity;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.cluster.Cluster;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks other nodes what gossip cannot tell: first where the cluster is, and later, whenever something is amiss, whether
 * this node is still in it. It blocks, on a thread of its own, until the member is out.
 */
final class SeedProber {
    private static final Logger LOG = LoggerFactory.getLogger(SeedProber.class);
    private static final Duration ANSWER_WITHIN = Duration.ofSeconds(3);
    private static final Duration BUSY_ANSWER_WITHIN = Duration.ofSeconds(30);
    private static final Duration SHORT_PAUSE = Duration.ofMillis(250);
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private final ActorSystem<?> system;
    private final Cluster cluster;
    private final MemberState memberState;
    private final MemberList memberList;
    private final Credentials credentials;
    private final Predicate<HostPort> cutOff;
    private final Duration patience;
    private final Duration warnAfter;
    private final Semaphore changes = new Semaphore(0);

    SeedProber(
            ActorSystem<?> system,
            MemberState memberState,
            MemberList memberList,
            Credentials credentials,
            Predicate<HostPort> cutOff) {
        this.credentials = credentials;
        this.system = system;
        this.cluster = Cluster.get(system);
        this.memberState = memberState;
        this.memberList = memberList;
        this.cutOff = cutOff;
        patience = system.settings().config().getDuration("troupe.cluster.give-up-after");
        warnAfter = system.settings().config().getDuration("troupe.cluster.warn-after");
        memberList.watch((_, _) -> changes.release());
        var _ = memberState.out.thenRun(changes::release);
    }

    /**
     * Asks the seeds on another thread, as a JVM's first handshake takes as long as its actor system's start. A head does
     * not, as it must not found a cluster on old answers.
     */
    static CompletableFuture<Map<HostPort, ProbeResult>> askEarly(MemberSettings settings, Credentials credentials) {
        if (settings.head() || settings.seeds().isEmpty()) {
            return CompletableFuture.completedFuture(Map.of());
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    List<HostPort> seeds =
                            settings.seeds().stream().map(HostPort::parse).toList();
                    try (NodeProbe probe = new NodeProbe(seeds, credentials.tls(), ANSWER_WITHIN)) {
                        UninterruptibleWaits.until(probe.done(_ -> false), ANSWER_WITHIN);
                        return probe.answers();
                    }
                },
                Thread.ofPlatform().name("troupe-seed-prober").daemon()::start);
    }

    /** Returns when the cluster lists this member, or it is out; throws {@link TroupeException} for a refusal. */
    void enter(MemberSettings settings, MemberStorage storage, CompletableFuture<Map<HostPort, ProbeResult>> asked) {
        pause(asked, ANSWER_WITHIN);
        Map<HostPort, ProbeResult> early = asked.getNow(Map.of());
        BootstrapContacts discovered =
                settings.bootstrap() == null ? null : BootstrapContacts.discover(system, memberState.admitted);
        List<HostPort> seeds = settings.seeds().stream().map(HostPort::parse).toList();
        List<HostPort> remembered = storage.members();
        Admission admission = admission(settings, seeds);
        ClusterIdentity atStart = storage.lineage();
        long startMs = LedgerShell.nowMs();
        Duration answerWithin = ANSWER_WITHIN;
        boolean noted = false;
        boolean warned = false;
        if (!early.isEmpty()
                && !memberState.out.isDone()
                && admission.next(storage.lineage(), early) instanceof Admission.Join(Description through)) {
            join(through);
        }
        while (!memberState.admitted.isDone() && !memberState.out.isDone()) {
            if (discovered != null && !seeds.equals(discovered.seeds())) {
                seeds = discovered.seeds();
                admission = admission(settings, seeds);
            }
            ClusterIdentity before = memberState.lineage();
            Predicate<ProbeResult> ofOwnCluster = answer ->
                    answer instanceof Description other && other.joined() && Objects.equals(before, other.lineage());
            Map<HostPort, ProbeResult> answers =
                    ask(Stream.concat(seeds.stream(), remembered.stream()).toList(), answerWithin, ofOwnCluster);
            if (memberState.admitted.isDone() || memberState.out.isDone()) {
                return;
            }
            String waitingFor = "the cluster has not let this node in";
            if (answers.values().stream().noneMatch(ofOwnCluster)) {
                markBusy(answers);
            }
            // Each round starts with a handshake, which a starved process may never finish in the usual time.
            answerWithin = answers.containsValue(new ProbeResult.Busy())
                    ? Collections.min(List.of(answerWithin.multipliedBy(2), BUSY_ANSWER_WITHIN))
                    : ANSWER_WITHIN;
            Admission.Step step = admission.next(storage.lineage(), answers);
            switch (discovered == null ? step : Admission.amongDiscovered(step, seeds.size(), settings)) {
                case Admission.Refuse(String reason) -> throw new TroupeException(reason);
                case Admission.Join(Description through) -> join(through);
                case Admission.Found _ -> found(storage, requireNonNull(atStart), settings.heads());
                case Admission.Wait(String reason) -> {
                    waitingFor = reason;
                    if (!noted) {
                        LOG.info("Waiting to join: {}", reason);
                        noted = true;
                    }
                    if (!warned && LedgerShell.nowMs() - startMs > warnAfter.toMillis()) {
                        LOG.warn("Waiting to join, for up to {} s: {}", patience.toSeconds(), reason);
                        warned = true;
                    }
                    pause(memberState.admitted, LedgerShell.nowMs() - startMs < 10_000 ? SHORT_PAUSE : PAUSE);
                }
            }
            if (!memberState.admitted.isDone() && LedgerShell.nowMs() - startMs > patience.toMillis()) {
                throw new TroupeException(
                        "this node could not join within " + patience.toSeconds() + " s: " + waitingFor);
            }
        }
    }

    private void join(Description through) {
        memberState.belongTo(requireNonNull(through.lineage()), through.heads());
        cluster.join(Membership.arteryAt(through.self().address()));
        pause(memberState.admitted, PAUSE);
    }

    // A probe that fails proves nothing, since this process may be the starved one.
    private static void markBusy(Map<HostPort, ProbeResult> answers) {
        List<HostPort> unanswered = answers.keySet().stream()
                .filter(at ->
                        answers.get(at) instanceof ProbeResult.Silent || answers.get(at) instanceof ProbeResult.Absent)
                .toList();
        OpenPorts.among(unanswered).forEach(at -> answers.put(at, new ProbeResult.Busy()));
    }

    private Admission admission(MemberSettings settings, List<HostPort> seeds) {
        var self = memberState.describe().self();
        return new Admission(
                self.node(),
                self.address(),
                settings.head() ? settings.heads() : 0,
                seeds,
                seed -> credentials.refusedBy("the node at " + seed));
    }

    // If the generation has moved since this head started, another has founded the cluster, and will soon say so.
    private void found(MemberStorage storage, ClusterIdentity atStart, int heads) {
        if (storage.advance(atStart)) {
            memberState.belongTo(atStart.next(), heads);
            cluster.join(cluster.selfAddress());
            pause(memberState.admitted, patience);
        } else {
            pause(memberState.admitted, PAUSE);
        }
    }

    /** Returns why this member must go, or nothing once it is out anyway. */
    Optional<String> keepWatch() {
        long ledAtMs = LedgerShell.nowMs();
        boolean warned = false;
        while (!memberState.out.isDone()) {
            changes.drainPermits();
            List<Peer> peers = memberList.peers();
            List<Peer> heads = peers.stream().filter(Peer::head).toList();
            boolean led = memberState.up.isDone() && heads.stream().anyMatch(Peer::reachable);
            warned &= !led;
            if (led && peers.stream().allMatch(Peer::reachable)) {
                if (!memberState.out.isDone()) {
                    changes.acquireUninterruptibly();
                }
                ledAtMs = LedgerShell.nowMs();
                continue;
            }
            if (led) {
                ledAtMs = LedgerShell.nowMs();
            } else if (LedgerShell.nowMs() - ledAtMs > patience.toMillis()) {
                return Optional.of("this node has had no head for " + patience.toSeconds() + " s");
            } else if (!warned && LedgerShell.nowMs() - ledAtMs > warnAfter.toMillis()) {
                LOG.warn("No head is in reach; this node stops if it has none for {} s", patience.toSeconds());
                warned = true;
            }
            Optional<String> dismissal = memberState.up.isDone() ? askHeads(heads) : Optional.empty();
            if (dismissal.isPresent()) {
                return dismissal;
            }
            pause(memberState.up.isDone() ? memberState.out : memberState.up, PAUSE);
        }
        return Optional.empty();
    }

    private Optional<String> askHeads(List<Peer> heads) {
        Description self = memberState.describe();
        Function<ProbeResult, Optional<String>> dismissal =
                answer -> answer instanceof Description head ? Admission.dismissal(self, head) : Optional.empty();
        List<HostPort> addresses = heads.isEmpty()
                ? memberList.headsSeen()
                : heads.stream().map(Peer::address).toList();
        List<HostPort> others = addresses.stream()
                .filter(head -> !head.equals(self.self().address()))
                .toList();
        return ask(others, ANSWER_WITHIN, answer -> dismissal.apply(answer).isPresent()).values().stream()
                .flatMap(answer -> dismissal.apply(answer).stream())
                .findFirst();
    }

    private Map<HostPort, ProbeResult> ask(List<HostPort> nodes, Duration within, Predicate<ProbeResult> enough) {
        try (NodeProbe probe =
                new NodeProbe(nodes.stream().filter(cutOff.negate()).toList(), credentials.tls(), within)) {
            pause(probe.done(enough), within.plus(ANSWER_WITHIN));
            return probe.answers();
        }
    }

    private void pause(CompletableFuture<?> until, Duration atMost) {
        UninterruptibleWaits.until(CompletableFuture.anyOf(until, memberState.out), atMost);
    }
}
