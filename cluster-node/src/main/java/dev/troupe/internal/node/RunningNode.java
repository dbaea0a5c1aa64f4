package dev.troupe.internal.node;

import static java.util.Objects.requireNonNull;

import dev.troupe.CancelledException;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.TroupeException;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ConfigChange;
import dev.troupe.internal.autoscaler.provider.LiveConfig;
import dev.troupe.internal.autoscaler.provider.Provisioner;
import dev.troupe.internal.cluster.CallerRunsExecutor;
import dev.troupe.internal.cluster.Member;
import dev.troupe.internal.cluster.MemberSettings;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.grpc.GrpcServer;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.http.HttpServer;
import dev.troupe.internal.http.Readiness;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.Shortcuts;
import dev.troupe.internal.process.TemporaryFolder;
import dev.troupe.internal.rpc.RpcServer;
import dev.troupe.internal.store.NodeStore;
import dev.troupe.internal.store.StoreSettings;
import dev.troupe.internal.submitted.HeadJobs;
import dev.troupe.internal.submitted.HeadSite;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node in this JVM. It puts the parts together, and takes them apart again, after a failed start too. */
public final class RunningNode implements AutoCloseable {
    static final int OBJECT_PORT_OFFSET = Shortcuts.PORT_OFFSET;
    private static final Duration HANDOVER_AFTER_NOTICE = Duration.ofSeconds(30);
    private static final Logger LOG = LoggerFactory.getLogger(RunningNode.class);

    /** The last one added is closed first. */
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();

    private final CompletableFuture<Void> admitted = new CompletableFuture<>();
    private final CompletableFuture<String> expelled = new CompletableFuture<>();
    private final NodeOptions options;
    private final @Nullable LiveConfig config;
    private volatile @Nullable Provisioner provisioner;
    private volatile boolean drained;
    private volatile Supplier<List<String>> heads = List::of;
    private volatile @Nullable ActorRef<NodeActor.Input> actor;
    private @Nullable ClientLinks clients;
    private volatile @Nullable HeadJobs headJobs;
    private volatile GrpcServer.Api api = GrpcServer.Api.NONE;

    /** Prepares a node, which can be closed from here on, during its start too. */
    public RunningNode(NodeOptions options) {
        this.options = options;
        config = options.config() == null ? null : new LiveConfig(options.config());
    }

    public String address() {
        MemberSettings member = options.member();
        return member.embedded()
                ? Addresses.LOCAL
                : new Addresses.HostPort(member.advertiseHost(), member.port()).toString();
    }

    /**
     * Returns once the node has joined and serves requests.
     *
     * @throws TroupeException if it cannot, after which nothing of it is left
     */
    public void start() {
        try {
            Runnable advertise = assemble();
            CompletableFuture.anyOf(admitted, expelled).get();
            if (expelled.isDone()) {
                throw new ClusterUnavailableException(expelled.get());
            }
            advertise.run();
        } catch (InterruptedException e) {
            close();
            Thread.currentThread().interrupt();
            throw new CancelledException("the thread was interrupted while the node started", e);
        } catch (IOException | ExecutionException e) {
            LOG.info("The node cannot start: {}", e.getMessage());
            close();
            throw new ClusterUnavailableException("the node cannot start: " + e.getMessage(), e);
        } catch (RuntimeException | Error e) {
            LOG.info("The node cannot start: {}", e.getMessage());
            close();
            throw e;
        }
    }

    private synchronized Runnable assemble() throws IOException {
        MemberSettings settings = options.member();
        NodeFolders folders = own(new NodeFolders(TemporaryFolder.path()));
        Path scratch = folders.work();
        Member member = own(Member.create(settings, options.name(), NodeHeadCores.of(options, config)));
        Credentials credentials = member.credentials();
        StoreSettings storeSettings = options.storeSettings(member.id(), folders, credentials);
        NodeStore store = own(NodeStore.open(storeSettings, new StoreNews()));
        member.use(store.shortcuts());
        // Workers have one of their own, which outlasts a replacement of the credentials.
        byte[] workerToken = new byte[Credentials.TOKEN_BYTES];
        new SecureRandom().nextBytes(workerToken);
        SocketServer server = own(new SocketServer(
                folders.socket(), token -> MessageDigest.isEqual(workerToken, token) || credentials.isToken(token)));
        WorkerSupervisor supervisor = new WorkerSupervisor(
                server.path,
                scratch,
                Wire.encode(List.of(new LinkMessage.WorkerSetup(
                        workerToken, credentials.handOver(), settings.host(), settings.advertiseHost()))));
        FrameRouter router = new FrameRouter(member, this::receive);
        Path state = settings.head() ? settings.stateDirectory() : null;
        HeadJobs submissions = state == null
                ? null
                : new HeadJobs(new HeadSite(
                        member,
                        options.name(),
                        address(),
                        state,
                        settings.heads(),
                        options.effectiveStorage().orElse(null),
                        router::route,
                        jobs -> tell((core, _) -> core.submitted(jobs))));
        ClientLinks links = own(new ClientLinks(member, router, store, supervisor, submissions, this::tell));
        own(supervisor);
        own(new WorkerMonitor(supervisor, this::tell));
        clients = links;
        heads = member::headAddresses;
        NodeSpec spec = new NodeSpec(
                member.id(),
                options.name(),
                address(),
                ProcessHandle.current().pid(),
                settings.head(),
                Amounts.of(options.offered()),
                options.labels(),
                Machine.gpuIds(options.resources()),
                options.launchId());
        NodeActor.Parts assembled = new NodeActor.Parts(
                spec,
                router,
                store,
                supervisor,
                links,
                own(new BlobAdoption(store, links, state == null ? null : new ActorStates(state))),
                own(new UseMeter(spec, supervisor::byPid, storeSettings.scratch())),
                provisioner(member, router),
                () -> admitted.complete(null),
                this::drained,
                expelled::complete);
        actor = member.system()
                .systemActorOf(
                        NodeActor.behavior(assembled),
                        "node",
                        DispatcherSelector.fromConfig(CallerRunsExecutor.DISPATCHER));
        // The actor hears nothing more once we close, or the death of its workers would be blamed on their tasks.
        own(this::silence);
        SpareWorker.start(options.resources(), member.system(), this::tell);
        if (submissions != null) {
            // Closed first, so that drivers can end their jobs in good order.
            own(submissions).takeOver();
            headJobs = submissions;
        }
        server.serve(link -> links.accept(link, true));
        if (!settings.embedded()) {
            BooleanSupplier serving = () -> admitted.isDone() && !expelled.isDone();
            RpcServer rpc = own(new RpcServer(member.system(), credentials, address(), scratch, serving));
            api = request -> rpc.handle(request, true);
            HttpServer http = own(new HttpServer(
                    member.system(),
                    credentials,
                    new HttpServer.Host(
                            new HostPort(settings.advertiseHost(), settings.port()),
                            settings.head(),
                            scratch,
                            serving,
                            member::dropped)));
            Readiness.followJournal(member.system(), member::canJournal);
            if (settings.bootstrap() != null) {
                http.prepare();
            }
            http.listen(
                    new HostPort(settings.host(), settings.port() + HostPort.HTTP),
                    request -> rpc.handle(request, false));
        }
        var _ = member.join(new MemberNews(member.id(), router, store, links)).whenComplete((_, error) -> {
            if (error != null) {
                expelled.complete(
                        String.valueOf((error instanceof CompletionException ? requireNonNull(error.getCause()) : error)
                                .getMessage()));
            }
        });
        return settings.embedded() ? () -> {} : () -> server.advertise(settings.advertiseHost(), settings.port());
    }

    private Consumer<ToNode.Provision> provisioner(Member member, FrameRouter router) throws IOException {
        if (config == null) {
            return order ->
                    LOG.warn("The autoscaler wants launch {} seen to, but this head has no --config", order.launch());
        }
        Provisioner made = own(new Provisioner(
                config.config(),
                options.openProvider(config.config()),
                options.member().stateDirectory(),
                member::headAddresses,
                answer -> router.route(new Frame(member.id(), RecordId.AUTOSCALER, null, 0, 0, List.of(answer)))));
        provisioner = made;
        return made::order;
    }

    /** Applies a changed {@code cluster.yaml}, and returns the difference. If it throws, nothing has changed. */
    public List<String> reconfigure(ClusterConfig next) throws IOException, InterruptedException {
        ConfigChange change = new ConfigChange(requireNonNull(config).config(), next);
        change.checkLive();
        requireNonNull(provisioner).replace(next, options.openProvider(next));
        List<String> lines = change.lines();
        config.replace(next, "applied: " + (lines.isEmpty() ? "no setting differs" : String.join("; ", lines)));
        return lines;
    }

    /** Has the cluster's events say that a changed {@code cluster.yaml} was not applied. */
    public void noteRefusedConfig(String why) {
        requireNonNull(config).replace(config.config(), "refused: " + why);
    }

    private void drained() {
        drained = true;
        expelled.complete("it was drained");
    }

    /** Returns whether the node has stopped because it was drained, which is no failure. */
    public boolean wasDrained() {
        return drained;
    }

    /**
     * Moves the node's work and objects elsewhere, and returns when that is done or has taken too long. A sole head has
     * nowhere to go, and is expected back, so it does not drain.
     */
    public void drain(Duration grace) {
        MemberSettings member = options.member();
        if (!admitted.isDone() || (member.head() && member.heads() == 1)) {
            return;
        }
        tell((core, nowMs) -> core.noticeGiven(grace.toMillis(), nowMs));
        CountDownLatch stopped = new CountDownLatch(1);
        var _ = expelled.whenComplete((_, _) -> stopped.countDown());
        try {
            // With no head in reach, nobody will name a node that could take our objects.
            for (long left = grace.plus(HANDOVER_AFTER_NOTICE).toSeconds();
                    !stopped.await(1, TimeUnit.SECONDS);
                    left--) {
                if (left <= 0 || heads.get().isEmpty()) {
                    LOG.warn("The node stops before its drain is complete, so objects that only it has are lost");
                    return;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private <T extends AutoCloseable> T own(T part) {
        parts.push(part);
        return part;
    }

    private void receive(Frame frame) {
        HeadJobs jobs = headJobs;
        if (!(frame.from() instanceof RecordId record) || record.kind() != RecordId.Kind.DURABLE) {
            tell((core, nowMs) -> core.receive(frame, nowMs));
        } else if (jobs != null) {
            jobs.receive(frame);
        }
    }

    private void tell(NodeActor.Input input) {
        ActorRef<NodeActor.Input> target = actor;
        if (target != null) {
            target.tell(input);
        }
    }

    private void silence() {
        tell(NodeActor.SILENCE);
        actor = null;
    }

    /** Opens a link within this JVM. */
    public synchronized Link connect() {
        MemoryLink link = new MemoryLink();
        requireNonNull(clients).accept(link.peer(), true);
        return link;
    }

    /** Completes with the reason when the node can no longer be part of its cluster, or has been closed. */
    public CompletionStage<String> whenStopped() {
        return expelled.minimalCompletionStage();
    }

    @Override
    public synchronized void close() {
        expelled.complete("it was closed");
        boolean wasOpen = !parts.isEmpty();
        boolean interrupted = Thread.interrupted();
        for (AutoCloseable part = parts.poll(); part != null; part = parts.poll()) {
            try {
                part.close();
            } catch (Exception e) {
                LOG.warn("A part of the node did not close cleanly", e);
            }
        }
        if (wasOpen) {
            LOG.info("The node has stopped: {}", expelled.join());
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private final class StoreNews implements NodeStore.Listener {
        @Override
        public void copied(BlobId blob) {
            tell((core, _) -> core.storeSays(blob.job(), new ToJob.Copied(blob)));
        }

        @Override
        public void dropped(BlobId blob) {
            tell((core, _) -> core.storeSays(blob.job(), new ToJob.Dropped(blob)));
        }

        @Override
        public void pressed(List<JobId> jobs) {
            tell((core, _) -> jobs.forEach(job -> core.storeSays(job, new ToJob.Pressed())));
        }
    }

    private final class MemberNews implements Member.Listener {
        private final NodeId self;
        private final FrameRouter router;
        private final NodeStore store;
        private final ClientLinks links;

        MemberNews(NodeId self, FrameRouter router, NodeStore store, ClientLinks links) {
            this.self = self;
            this.router = router;
            this.store = store;
            this.links = links;
        }

        @Override
        public void received(Frame frame) {
            router.route(frame);
        }

        @Override
        public void accepted(Link link) {
            if (admitted.isDone()) {
                links.accept(link, false);
            } else {
                link.close();
            }
        }

        @Override
        public GrpcServer.Api api() {
            return api;
        }

        @Override
        public void memberUp(NodeId node, String host, int firstPort) {
            if (!node.equals(self)) {
                store.peerUp(node, new InetSocketAddress(host, firstPort + OBJECT_PORT_OFFSET));
                links.membersChanged();
                tell((core, _) -> core.memberUp(node));
            }
        }

        @Override
        public void memberRemoved(NodeId node) {
            store.peerRemoved(node);
            links.membersChanged();
            tell((core, _) -> core.memberRemoved(node));
        }

        @Override
        public void expelled(String reason) {
            expelled.complete(reason);
        }
    }
}
