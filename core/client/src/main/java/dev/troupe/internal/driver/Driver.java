package dev.troupe.internal.driver;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.TroupeException;
import dev.troupe.internal.channel.Core;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.connect.OwedCalls;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.durable.DurableSettings;
import dev.troupe.internal.durable.ResultRecorder;
import dev.troupe.internal.job.JobCore;
import dev.troupe.internal.job.JobSettings;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.link.Shortcuts;
import dev.troupe.internal.session.GarbageCollectionTrigger;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.SessionHost;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The shell around a Job core. Whichever thread has something for the core runs it, under the session's lock, so a
 * submission or a result crosses no queue on its way.
 */
public final class Driver implements SessionHost {
    private static final Duration FAREWELL = Duration.ofSeconds(3);
    /** That of the program, so that one which reconnects does not pass for a newer deployment. */
    private static final long STARTED_MS = System.currentTimeMillis();

    private static final Duration LAST_ENTITY_CALLS = Duration.ofSeconds(30);

    /** The id that {@code troupe submit} printed for this program, until its first job has taken it. */
    private static final AtomicReference<@Nullable String> GIVEN_ID =
            new AtomicReference<>(System.getProperty("troupe.job-id"));

    private final JobId job = Optional.ofNullable(GIVEN_ID.getAndSet(null))
            .flatMap(JobId::parse)
            .orElseGet(() -> JobId.of(new SecureRandom().nextLong()));
    private final CacheIo cache;
    private final @Nullable DurableSettings durable;
    private final @Nullable ResultRecorder recorder;
    private final NodeConnector connector;
    private final JobCore core;
    private final Session session;
    private final @Nullable Shortcuts shortcuts;
    private final @Nullable DialedWorkers dialed;
    private final Thread ticker =
            Thread.ofPlatform().name("troupe-job").daemon().unstarted(() -> guarded(this::tickWhileBusy));
    private final Thread exitHook = Thread.ofPlatform().name("troupe-exit").unstarted(this::close);
    private final GarbageCollectionTrigger gcTrigger = new GarbageCollectionTrigger();
    private final FunctionSpool spool = new FunctionSpool();
    private final ExecutorService restorer = IdlePools.of(1, "troupe-spool");
    private final CountDownLatch over = new CountDownLatch(1);
    private final AtomicInteger attachments = new AtomicInteger();
    private final Object closeLock = new Object();
    private final Object receiveLock = new Object();
    private boolean closed;

    // Guarded by the session's lock.
    private final Deque<ToProcess> inbox = new ArrayDeque<>();
    private List<Frame> outbox = new ArrayList<>();
    private boolean ticking;
    private long nowMs;
    private boolean nowIsFresh;
    private @Nullable String clusterId;

    private volatile @Nullable DriverLink driverLink;
    private volatile @Nullable Storage storage;
    private volatile boolean broken;
    private volatile List<String> addresses = List.of();

    @SuppressWarnings("NullAway") // The core and the session only keep their references until they are first called.
    private Driver(
            ClassLoader userClasses,
            List<Path> classPath,
            JvmProfile profile,
            NodeConnector connector,
            @Nullable DurableSettings durable) {
        this.connector = connector;
        this.durable = durable;
        session = new Session(job, WorkerId.DRIVER, userClasses, profile, this);
        recorder = durable == null ? null : new ResultRecorder(durable, session, new RecorderHost(), classPath);
        // A task that is recorded takes half as much again.
        JobSettings settings = new JobSettings(job, connector.code(), profile, connector.isMovable())
                .withQueueBytes(Runtime.getRuntime().maxMemory() / 4 * (durable == null ? 3 : 2));
        core = new JobCore(
                Boolean.getBoolean("troupe.no-cache") ? settings.withoutCache() : settings,
                frame -> outbox.add(frame),
                inbox::add,
                recorder);
        cache = new CacheIo(session, this, classPath);
        core.startedAt(STARTED_MS);
        core.startedBy(ThisProgram.origin(), ThisProgram.name(), ThisProgram.isNamed());
        Credentials credentials = connector.credentials();
        shortcuts = credentials == null ? null : new Shortcuts(job, credentials, this::objectPortOf);
        if (shortcuts != null) {
            shortcuts.listen((_, frames) -> receive(frames));
        }
        dialed = credentials == null
                ? null
                : new DialedWorkers(
                        job,
                        credentials,
                        worker -> receive(() -> core.laneOpened(worker)),
                        (worker, batch) -> receive(() -> core.fromLane(worker, batch, now())));
        if (dialed != null) {
            core.use(dialed);
        }
    }

    private @Nullable InetSocketAddress objectPortOf(NodeId node) {
        return core.addressOf(node)
                .map(address -> Addresses.parse(address).getFirst())
                .map(first -> InetSocketAddress.createUnresolved(first.host(), first.port() + Shortcuts.PORT_OFFSET))
                .orElse(null);
    }

    static Cluster start(
            ClassLoader userClasses,
            List<Path> classPath,
            JvmProfile profile,
            NodeConnector connector,
            @Nullable DurableSettings durable) {
        Driver driver = new Driver(userClasses, classPath, profile, connector, durable);
        boolean started = false;
        try {
            driver.ticker.start();
            if (driver.recorder != null) {
                driver.recorder.start();
            }
            connector.attach(driver);
            Runtime.getRuntime().addShutdownHook(driver.exitHook);
            started = true;
            return driver.session.cluster();
        } finally {
            if (!started) {
                driver.markLost();
                driver.close();
            }
        }
    }

    /** Returns the stories of a job's troubled tasks, for a test that has failed. The job may have ended. */
    public static String troubledStories(Cluster cluster) {
        Driver driver = (Driver) Session.portOf(cluster);
        return driver.session.compute(() -> driver.core.inspect().troubledStories());
    }

    /** Has listings show the code that a command is about to exit with. */
    public static void exitsWith(Cluster cluster, int code) {
        Driver driver = (Driver) Session.portOf(cluster);
        driver.session.locked(() -> driver.core.exitsWith(code));
    }

    /** Returns the node that a driver is attached to, if that is on this machine. */
    public static Optional<NodeId> localNode(Cluster cluster) {
        Driver driver = (Driver) Session.portOf(cluster);
        return requireNonNull(driver.driverLink).sameMachine
                ? Optional.of(driver.storage().node())
                : Optional.empty();
    }

    JobId job() {
        return job;
    }

    int nextAttachment() {
        return attachments.incrementAndGet();
    }

    List<String> knownAddresses() {
        return addresses;
    }

    /** Moves the job to a node that has welcomed it. Returns false if the node is another cluster's. */
    boolean welcomed(DriverLink candidate, LinkMessage.Welcome welcome) {
        return session.compute(() -> {
            if (clusterId != null && !clusterId.equals(welcome.clusterId())) {
                return false;
            }
            clusterId = welcome.clusterId();
            addresses = welcome.addresses();
            DriverLink previous = driverLink;
            if (previous == null || previous.number < candidate.number) {
                driverLink = candidate;
                storage = new Storage(welcome.node(), candidate.blobs);
                core.attached(new DriverRoute(welcome.node(), candidate.number), now());
                if (previous != null) {
                    session.afterwards(previous::leave);
                }
            }
            return true;
        });
    }

    void closed(DriverLink lost, String reason) {
        if (lost.equals(driverLink)) {
            connector.lost(lost, reason);
        }
    }

    void receive(List<Frame> frames) {
        receive(() -> frames.forEach(frame -> core.receive(frame, now())));
    }

    /** One link at a time, so that what tasks have printed is written in order, and before their results are seen. */
    private void receive(Runnable input) {
        synchronized (receiveLock) {
            guarded(() -> session.locked(input));
        }
    }

    /** A fault on one of our own threads must end the job, or the user's threads would wait for ever. */
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            broken = true;
            end("job " + job + " has ended, as its driver failed: " + e);
            throw e;
        }
    }

    void collect() {
        gcTrigger.request();
    }

    /** Reads the clock once each time that the lock is held. */
    private long now() {
        if (!nowIsFresh) {
            nowMs = Clock.nowMs();
            nowIsFresh = true;
        }
        return nowMs;
    }

    @Override
    public void send(FromProcess message) {
        core.fromDriver(message, now());
    }

    @Override
    public void settle() {
        if (broken) {
            return;
        }
        do {
            for (ToProcess message = inbox.poll(); message != null; message = inbox.poll()) {
                deliver(message);
            }
            core.flush(now());
        } while (!inbox.isEmpty());
        nowIsFresh = false;
        if (recorder != null) {
            recorder.flush(Thread.currentThread().equals(ticker));
        }
        DriverLink current = driverLink;
        if (!outbox.isEmpty()) {
            List<Frame> frames = outbox;
            outbox = new ArrayList<>();
            if (current != null) {
                frames.removeIf(this::takesShortcut);
            }
            if (current != null && !frames.isEmpty()) {
                current.link.send(frames);
            }
        }
        if (!ticking && core.busy()) {
            ticking = true;
            LockSupport.unpark(ticker);
        }
    }

    @Override
    public void flush() {
        session.locked(core::driverWaits);
    }

    private boolean takesShortcut(Frame frame) {
        return shortcuts != null
                && frame.to() instanceof NodeId node
                && !node.equals(storage().node())
                && shortcuts.offer(node, frame);
    }

    private void deliver(ToProcess message) {
        switch (message) {
            case ToProcess.Resolved resolved -> session.resolved(resolved);
            case ToProcess.Answer answer -> session.answered(answer);
            case ToProcess.Full news -> session.jobIsFull(news.full());
            case ToProcess.OfTrial news -> session.heard(news.news());
            case ToProcess.Collect _ -> collect();
            case ToProcess.Output output -> session.afterwards(() -> print(output));
            case ToProcess.Restore restore -> restorer.execute(() -> restore(restore));
            case ToProcess.Unspool unspool -> restorer.execute(() -> spool.forget(unspool.id()));
            case ToProcess.LookUp order -> cache.lookUp(order);
            case ToProcess.Keep order -> cache.keep(order);
            case ToProcess.Over ended -> end("job " + job + " has ended: " + ended.reason());
            default -> throw new IllegalArgumentException("a driver runs no work: " + message);
        }
    }

    @Override
    public boolean spool(RefId id, Encoded function) {
        return connector.isMovable() && spool.keep(id, function);
    }

    @Override
    public byte[] spooled(RefId id) throws IOException {
        return spool.read(id);
    }

    @Override
    public boolean isDurable() {
        return durable != null;
    }

    private void restore(ToProcess.Restore order) {
        Outcome outcome;
        try {
            byte[] bytes = spool.read(order.id());
            Payload.Stored stored = session.values().store(List.of(MemorySegment.ofArray(bytes)), bytes.length);
            outcome = new Payload.Stored(stored.blob(), stored.size(), order.refs(), stored.nodes());
        } catch (IOException | InterruptedException | TroupeException e) {
            outcome = new Failure(
                    Failure.Kind.OBJECT_LOST,
                    "a task's function was lost with its node, and cannot be stored again: " + e.getMessage());
        }
        FromProcess restored = new FromProcess.Restored(order.id(), outcome);
        session.locked(() -> session.send(restored));
    }

    private static void print(ToProcess.Output output) {
        PrintStream stream = output.error() ? System.err : System.out;
        stream.print(output.text());
        stream.flush();
    }

    private void tickWhileBusy() {
        while (!Thread.currentThread().isInterrupted()) {
            boolean busy = session.compute(() -> {
                core.tick(now());
                ticking = core.busy();
                return ticking;
            });
            LockSupport.parkNanos(busy ? TimeUnit.MILLISECONDS.toNanos(Core.TICK_MS) : Long.MAX_VALUE);
        }
    }

    @Override
    public boolean isRemote() {
        return false;
    }

    @Override
    public Storage storage() {
        return requireNonNull(storage);
    }

    /** Fails every wait, as the job can go no further. */
    void end(String reason) {
        markLost();
        endWaits(reason);
    }

    private void endWaits(String reason) {
        session.locked(() -> {
            session.end(reason);
            session.afterwards(over::countDown);
        });
    }

    /** Tells a durable job's supervisor that what the program does next is no failure of its own. */
    private void markLost() {
        Path mark = durable == null || session.hasEnded() ? null : durable.lostMark();
        try {
            if (mark != null) {
                Files.write(mark, new byte[0]);
            }
        } catch (IOException e) {
            System.err.println("troupe: the job may not be started again, as " + mark + " cannot be written: " + e);
        }
    }

    private final class RecorderHost implements ResultRecorder.Host {
        @Override
        public void answer(Runnable callback) {
            core.fromKeeper(callback, now());
        }

        @Override
        public void end(String reason, boolean lost) {
            if (lost) {
                markLost();
            }
            endWaits("job " + job + " has ended, as " + reason);
        }
    }

    @Override
    public void close() {
        synchronized (closeLock) {
            if (closed) {
                return;
            }
            closed = true;
            boolean interrupted = Thread.interrupted();
            interrupted |= !awaitEntities();
            session.end("job " + job + " has ended: its cluster was closed");
            if (recorder != null) {
                recorder.close();
                interrupted |= Thread.interrupted();
            }
            interrupted |= !sayFarewell();
            stop(ticker);
            connector.close();
            if (shortcuts != null) {
                shortcuts.close();
            }
            if (dialed != null) {
                dialed.closeAll();
            }
            DriverLink last = driverLink;
            if (last != null) {
                last.link.close();
            }
            gcTrigger.close();
            restorer.shutdownNow();
            cache.close();
            spool.close();
            try {
                Runtime.getRuntime().removeShutdownHook(exitHook);
            } catch (IllegalStateException e) {
                // This is the hook, or the JVM is exiting anyway.
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Calls to entities that nobody has waited for are still meant to take effect. */
    private boolean awaitEntities() {
        long endMs = Clock.nowMs() + LAST_ENTITY_CALLS.toMillis();
        try {
            while (!session.hasEnded() && session.compute(core::awaitsEntities)) {
                if (Clock.nowMs() >= endMs) {
                    System.err.println("troupe: job " + job
                            + " ends with unfinished calls to entities, which may not take effect");
                    break;
                }
                var _ = over.await(Core.TICK_MS, TimeUnit.MILLISECONDS);
            }
            if (connector instanceof EmbeddedConnector && !session.hasEnded() && session.compute(core::usesEntities)) {
                OwedCalls.await(() -> (QueryResult.Kinds) session.inquire(new Query.Kinds()));
            }
            return true;
        } catch (ClusterUnavailableException _) {
            return true;
        } catch (InterruptedException e) {
            return false;
        }
    }

    /** Waits a while for the cluster to end the job, so that its names are free when we return. */
    private boolean sayFarewell() {
        DriverLink current = driverLink;
        if (current == null || !current.isOpen()) {
            return true;
        }
        session.locked(core::finish);
        try {
            var _ = over.await(FAREWELL.toMillis(), TimeUnit.MILLISECONDS);
            return true;
        } catch (InterruptedException e) {
            return false;
        }
    }

    static void stop(Thread thread) {
        thread.interrupt();
        try {
            var _ = thread.join(FAREWELL);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
