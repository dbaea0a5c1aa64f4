package dev.troupe.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.troupe.TroupeException;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.grpc.GrpcServer;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.grpc.NodeProbe;
import dev.troupe.internal.grpc.ProbeResult;
import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.journal.Journal;
import dev.troupe.internal.link.Shortcuts;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.cluster.Cluster;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A member of a cluster that others can join: Pekko's membership, Artery, gRPC, and on a head the journal. */
public final class ClusterMember implements Member {
    static {
        RuntimeWarnings.silence();
    }

    private static final Logger LOG = LoggerFactory.getLogger(ClusterMember.class);
    private static final Duration SETTLE_WITHIN = Duration.ofSeconds(10);
    private static final int MOST_ADDRESSES = 64;

    private final MemberSettings settings;
    private final Credentials credentials;
    private final CompletableFuture<Map<HostPort, ProbeResult>> seedsAnswers;
    private final HeadCores headCores;
    private final MemberStorage storage;
    private final ActorSystem<?> system;
    private final Cluster cluster;
    private final NodeId id;
    private final HostPort address;
    private final boolean soleHead;
    private final MemberList memberList = new MemberList();
    private final MemberState memberState;
    private final FrameSender frameSender;
    private final RecordSharding records;
    private final CompletableFuture<Void> joined = new CompletableFuture<>();
    private volatile @Nullable Listener listener;
    private @Nullable Thread seedProber;
    private @Nullable CrashDetector crashDetector;
    private CompletableFuture<Void> servicesStarted = CompletableFuture.completedFuture(null);
    private boolean closed;

    private ClusterMember(
            MemberSettings settings,
            Credentials credentials,
            CompletableFuture<Map<HostPort, ProbeResult>> seedsAnswers,
            HeadCores headCores,
            MemberStorage storage,
            ActorSystem<?> system) {
        this.settings = settings;
        this.credentials = credentials;
        this.seedsAnswers = seedsAnswers;
        this.headCores = headCores;
        this.storage = storage;
        this.system = system;
        cluster = Cluster.get(system);
        id = new NodeId(cluster.selfUniqueAddress().longUid());
        address = Membership.firstPortOf(cluster.selfAddress());
        soleHead = settings.head() && settings.heads() == 1;
        memberState = new MemberState(id, address, settings.head(), memberList, () -> Membership.gossiped(cluster));
        FrameSplitter splitter = new FrameSplitter(id);
        frameSender = new FrameSender(id, memberList, splitter);
        records = new RecordSharding(system, headCores, storage.journal(), frameSender, soleHead ? null : splitter);
    }

    /** Reads Pekko's settings on another thread, for a process that has other things to do before it makes a member. */
    public static void prepare() {
        Thread.ofPlatform().name("troupe-prepare").daemon().start(MemberConfig::load);
    }

    /** Starts the actor system and binds Artery. */
    static ClusterMember create(MemberSettings settings, String name, HeadCores headCores) {
        Preflight.check(settings);
        Credentials credentials = CredentialsFile.own();
        var _ = credentials.tls();
        MemberStorage storage = MemberStorage.open(settings);
        var seedsAnswers = SeedProber.askEarly(settings, credentials);
        ActorSystem<?> system = null;
        try {
            system = ActorSystems.start(settings, name, credentials, storage);
            return new ClusterMember(settings, credentials, seedsAnswers, headCores, storage, system);
        } catch (RuntimeException e) {
            if (system != null) {
                ActorSystems.stop(system);
            }
            storage.close();
            throw e;
        }
    }

    @Override
    public Credentials credentials() {
        return credentials;
    }

    @Override
    public NodeId id() {
        return id;
    }

    @Override
    public ActorSystem<?> system() {
        return system;
    }

    @Override
    public synchronized CompletionStage<Void> join(Listener newListener) {
        if (listener != null || closed) {
            throw new IllegalStateException("a member joins only once");
        }
        listener = newListener;
        frameSender.open(system, frame -> deliver(newListener, frame), records::send);
        memberList.watch((before, after) -> changed(newListener, before, after));
        memberList.watch(memberState);
        // It writes to the state directory, so it runs where it may block.
        Props membership = Props.create(Membership.class, () -> new Membership(memberList, this::expel, this::refuse))
                .withDispatcher("pekko.actor.default-blocking-io-dispatcher");
        ((ExtendedActorSystem) system.classicSystem()).systemActorOf(membership, "troupe-membership");
        ((ExtendedActorSystem) system.classicSystem())
                .systemActorOf(Props.create(JoinGossip.class, JoinGossip::new), "troupe-join-gossip");
        ((ExtendedActorSystem) system.classicSystem())
                .systemActorOf(Props.create(GossipRounds.class, GossipRounds::new), "troupe-gossip-rounds");
        system.getWhenTerminated().thenRunAsync(() -> expel("this node's actor system has stopped"), Runnable::run);
        Executor blocking = system.dispatchers().lookup(DispatcherSelector.blocking());
        // A head must answer probes before it looks for its cluster. Another node need not until it is up.
        servicesStarted =
                CompletableFuture.runAsync(settings.head() ? this::startJournal : () -> serve(newListener), blocking);
        var _ = memberState
                .up
                .runAfterBothAsync(servicesStarted, this::cameUp, blocking)
                .whenComplete((_, failure) -> expelIfFailed(failure));
        var _ = servicesStarted.whenComplete((_, failure) -> expelIfFailed(failure));
        seedProber = Thread.ofPlatform().name("troupe-seed-prober").daemon().start(() -> enterAndWatch(newListener));
        return joined.minimalCompletionStage();
    }

    /** The ledger may greet a node that is about to be refused its name, and repeats what is not answered. */
    private void deliver(Listener node, Frame frame) {
        if (memberState.up.isDone() || !Membership.hasNamesake(cluster)) {
            node.received(frame);
        }
    }

    @Override
    public void send(Frame frame) {
        frameSender.send(frame);
    }

    @Override
    public void use(Shortcuts shortcuts) {
        frameSender.use(shortcuts);
    }

    @Override
    public boolean canJournal() {
        return storage.trouble().isEmpty();
    }

    @Override
    public Map<JobId, DurableJob> durableJobs() {
        return RecordSweeper.durableJobs(requireNonNull(storage.journal()));
    }

    @Override
    public long dropped() {
        return frameSender.dropped();
    }

    @Override
    public List<String> addresses() {
        return memberList.peers().stream()
                .filter(Peer::up)
                .limit(MOST_ADDRESSES)
                .map(peer -> peer.address().toString())
                .toList();
    }

    @Override
    public boolean downIfUnreachable(String hostAndPort) {
        List<Peer> lost = memberList.peers().stream()
                .filter(peer -> !peer.reachable() && peer.address().toString().equals(hostAndPort))
                .toList();
        lost.forEach(peer -> cluster.down(Membership.arteryAt(peer.address())));
        return !lost.isEmpty();
    }

    @Override
    public boolean hasHead() {
        return memberList.hasHead();
    }

    @Override
    public List<String> headAddresses() {
        return memberList.peers().stream()
                .filter(peer -> peer.head() && peer.up() && peer.reachable())
                .map(peer -> peer.address().toString())
                .toList();
    }

    @Override
    public String clusterId() {
        ClusterIdentity lineage = memberState.lineage();
        if (lineage == null) {
            throw new IllegalStateException("this member has not joined a cluster");
        }
        return lineage.clusterId();
    }

    @Override
    public void close() {
        boolean wasIn;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            wasIn = memberState.out.complete(null) && memberState.admitted.isDone();
        }
        storage.stopWaiting();
        joined.completeExceptionally(new TroupeException("this node was closed before it had joined"));
        if (seedProber != null) {
            UninterruptibleWaits.until(seedProber, SETTLE_WITHIN);
        }
        UninterruptibleWaits.until(servicesStarted, SETTLE_WITHIN);
        UninterruptibleWaits.until(records.settle(), SETTLE_WITHIN);
        if (wasIn && !soleHead) {
            leave();
        }
        if (crashDetector != null) {
            memberList.unwatch(crashDetector);
            crashDetector.close();
        }
        frameSender.close();
        ActorSystems.stop(system);
        storage.close();
    }

    private void leave() {
        // Leaving needs every member's consent. Without it, the heads see this process end instead.
        if (memberList.peers().stream().allMatch(Peer::reachable)) {
            Duration timeout = system.settings().config().getDuration("troupe.cluster.leave-timeout");
            var left = CoordinatedShutdown.get(system)
                    .runAll(CoordinatedShutdown.unknownReason())
                    .toCompletableFuture();
            // A head that has only just stopped, as in `troupe down`, still counts as reachable, but will never
            // consent.
            List<HostPort> heads = settings.head() ? List.of() : memberList.headsSeen();
            try (NodeProbe probe = new NodeProbe(heads, credentials.tls(), timeout)) {
                var gone = new CompletableFuture<Void>();
                var _ = probe.done(_ -> false).thenRun(() -> {
                    if (!heads.isEmpty()
                            && probe.answers().values().stream().allMatch(ProbeResult.Absent.class::isInstance)) {
                        gone.complete(null);
                    }
                });
                UninterruptibleWaits.until(CompletableFuture.anyOf(left, gone), timeout);
            }
        }
    }

    private void enterAndWatch(Listener node) {
        try {
            Partitions partitions = new Partitions(system);
            partitions.start();
            var classic = (ExtendedActorSystem) system.classicSystem();
            ProbeShell.start(classic, id, settings.head(), memberList, HeartbeatShell.start(classic, frameSender));
            frameSender.watchDrops(system);
            frameSender.respect(partitions);
            if (settings.head()) {
                memberState.belongTo(requireNonNull(storage.lineage()), settings.heads());
                crashDetector = new CrashDetector(system, id);
                memberList.watch(crashDetector);
                serve(node);
            }
            SeedProber prober = new SeedProber(system, memberState, memberList, credentials, partitions::cutOff);
            prober.enter(settings, storage, seedsAnswers);
            prober.keepWatch().ifPresent(this::expel);
        } catch (TroupeException e) {
            expel(String.valueOf(e.getMessage()));
        } catch (IOException | RuntimeException e) {
            LOG.error("This node has lost track of its cluster", e);
            expel("this node has lost track of its cluster: " + e);
        }
    }

    private void serve(Listener node) {
        try {
            GrpcServer.start(
                            system,
                            new HostPort(settings.host(), settings.port()),
                            credentials.tls(),
                            memberState::describe,
                            node::accepted,
                            node.api())
                    .toCompletableFuture()
                    .join();
        } catch (CompletionException e) {
            throw Preflight.cannotListen(settings, settings.port(), e);
        }
    }

    private void changed(Listener node, @Nullable Peer before, @Nullable Peer after) {
        // A member that stops sees all the others go, which must not be noted or passed on.
        if (memberState.out.isDone()) {
            return;
        }
        if ((before == null || after == null) && memberList.get(id) != null) {
            storage.remember(requireNonNull(memberState.lineage()), memberList, address);
        }
        if (after == null) {
            LOG.info("Member {} has left", requireNonNull(before).address());
            node.memberRemoved(before.node());
        } else if (MemberList.cameUp(before, after)) {
            LOG.info("Member {} is up{}", after.address(), after.head() ? ", as a head" : "");
            node.memberUp(after.node(), after.address().host(), after.address().port());
        } else if (before != null && before.reachable() != after.reachable()) {
            LOG.info("Member {} is {}", after.address(), after.reachable() ? "in reach again" : "out of reach");
        }
    }

    private void expelIfFailed(@Nullable Throwable failure) {
        if (failure != null) {
            expel(
                    failure.getCause() instanceof TroupeException worded
                            ? String.valueOf(worded.getMessage())
                            : "this node could not start: " + failure.getMessage());
        }
    }

    private void startJournal() {
        if (storage.journal() != null) {
            RecordSharding.startJournal(system);
        }
    }

    private void cameUp() {
        synchronized (this) {
            if (memberState.out.isDone()) {
                return;
            }
            // Only now does the member list have every member that the ledger must hear of before its first flush.
            Journal journal = storage.journal();
            if (journal != null) {
                LedgerShell.offer(
                        system,
                        new LedgerShell.Surroundings(
                                id,
                                headCores.ledger(),
                                new Epochs(journal),
                                journal,
                                memberList,
                                frameSender,
                                records));
            }
            // Another node starts its way to the records with its first frame for one.
            if (settings.head()) {
                records.start();
            }
        }
        joined.complete(null);
    }

    /** Fails the join of a member that the others count already, so that closing it leaves in good order. */
    private void refuse(String reason) {
        joined.completeExceptionally(new TroupeException(reason));
    }

    private void expel(String reason) {
        if (memberState.out.complete(null)
                && !joined.completeExceptionally(new TroupeException(reason))
                && !joined.isCompletedExceptionally()) {
            requireNonNull(listener).expelled(reason);
        }
    }
}
