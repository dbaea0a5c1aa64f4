package dev.troupe.internal.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.internal.blob.BlobClient;
import dev.troupe.internal.code.SystemLoader;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.codec.PartialValues;
import dev.troupe.internal.entity.EntityHost;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.SocketLink;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.PidFiles;
import dev.troupe.internal.process.ProcessGroupReaper;
import dev.troupe.internal.process.ProcessGroups;
import dev.troupe.internal.redeploy.Callers;
import dev.troupe.internal.session.GarbageCollectionTrigger;
import dev.troupe.internal.session.JvmDefaults;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.WorkContext;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.StoreMessage;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.Wire;
import dev.troupe.internal.wire.WorkerId;
import dev.troupe.internal.worker.core.Bypass;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

public final class WorkerMain implements Link.Listener {
    /** The system property in which the node names this worker's GPUs. */
    public static final String GPU_IDS = "troupe.gpu-ids";

    private static volatile @Nullable WorkerJob owner;

    /** The jobs that have had actors here and have not ended, the oldest first. Detached actors, each with its own, may share a JVM. */
    private static final CopyOnWriteArraySet<WorkerJob> TENANTS = new CopyOnWriteArraySet<>();

    private static volatile @Nullable Path scratch;

    private final WorkerId self;
    private final boolean leadsGroup;
    private final Link link;
    private final Outbox outbox;
    private final BlobClient blobs;
    private final WorkerThreads threads;
    private final WorkerLinks links;
    private final GarbageCollectionTrigger gcTrigger = new GarbageCollectionTrigger();
    private final Map<JobId, WorkerJob> guests = new HashMap<>();
    private @Nullable Callers callers;
    private @Nullable Link driverLane;

    @SuppressWarnings("NullAway") // Its parts only keep their references until they are first called.
    private WorkerMain(WorkerId self, boolean leadsGroup, Link link, Path socket, LinkMessage.WorkerSetup setup) {
        this.self = self;
        this.leadsGroup = leadsGroup;
        this.link = link;
        outbox = new Outbox(link);
        blobs = new BlobClient(link, true);
        threads = new WorkerThreads(outbox, this::idle);
        links = new WorkerLinks(self, socket, setup, outbox, threads::called, this::laneOver);
    }

    /** Takes the node's socket, the worker's id, whether it leads a process group, and its scratch folder. Its input is its setup. */
    public static void main(String[] args) throws IOException {
        Locales.restore();
        Path socket = Path.of(args[0]);
        byte[] input = System.in.readAllBytes();
        List<Message> given = Wire.decode(input, 0, input.length);
        LinkMessage.WorkerSetup setup = (LinkMessage.WorkerSetup) given.getFirst();
        JvmDefaults.inherit(((LinkMessage.WorkerProfile) given.getLast()).profile());
        Link link = SocketLink.connect(socket, setup.token(), "the node does not take its own token");
        WorkerMain worker = new WorkerMain(
                new WorkerId(Long.parseLong(args[1])), Boolean.parseBoolean(args[2]), link, socket, setup);
        scratch = Path.of(args[3]);
        PidFiles.keepIn(scratch());
        OutputForwarder.capture(WorkerMain::session);
        // A task that calls System.exit must not take its neighbours' results, or its own last words, with it.
        Runtime.getRuntime().addShutdownHook(new Thread(worker.outbox::flushLast));
        link.send(new LinkMessage.WorkerReady(worker.self));
        link.listen(worker);
        worker.outbox.run();
    }

    /** Returns the cluster of the job that owns this process, or null if this process is no worker. */
    public static @Nullable Cluster cluster() {
        Session session = session();
        return session == null ? null : session.cluster();
    }

    private static @Nullable Session session() {
        WorkerJob first = owner;
        if (first == null || (TENANTS.size() == 1 && TENANTS.contains(first))) {
            return first == null ? null : first.session;
        }
        WorkContext work = WorkContext.current();
        return work != null && !work.home().hasEnded()
                ? work.home()
                : TENANTS.stream().findFirst().orElse(first).session;
    }

    /** Runs no shutdown hook and uses no shared stream, as the killed actor may hold their locks. */
    static void endForKilledActor(String why) {
        try {
            new FileOutputStream(FileDescriptor.err)
                    .write((LinkMessage.KILLED_ACTOR_RAN_ON + ", and " + why + "\n").getBytes(UTF_8));
        } catch (IOException _) {
            // The node has gone.
        }
        Runtime.getRuntime().halt(LinkMessage.RID_OF_KILLED_ACTOR);
    }

    /** Returns this worker's folder for files, which may not exist yet, and goes when the worker does. */
    public static Path scratch() {
        return requireNonNull(scratch, "this process is no worker");
    }

    @Override
    public synchronized void received(List<Message> messages) {
        long nowNanos = System.nanoTime();
        for (Message message : messages) {
            switch (message) {
                case ToProcess own -> receive(requireNonNull(owner), own, nowNanos);
                case LinkMessage.Guest guest ->
                    receive(requireNonNull(guests.get(guest.job())), (ToProcess) guest.message(), nowNanos);
                case LinkMessage.Enter enter -> enter(enter);
                case LinkMessage.Leave leave -> leave(leave.job());
                case LinkMessage.Ping _ -> link.send(new LinkMessage.Pong());
                case LinkMessage.Exit exit -> exit(Duration.ofMillis(exit.graceMs()));
                case StoreMessage.Collect _ -> gcTrigger.request();
                case StoreMessage store -> blobs.receive(store);
                default -> throw new IllegalArgumentException("a worker cannot act on " + message);
            }
        }
        threads.wake();
    }

    private Consumer<List<Message>> laneOver(Link lane) {
        Consumer<FromProcess> back = lane::send;
        return messages -> {
            try {
                messages.forEach(message -> fromLane(message, lane, back));
            } catch (RuntimeException | Error e) {
                // As on the node's link. The batch counts as received, so its repeat would be dropped.
                try {
                    e.printStackTrace(new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8));
                } finally {
                    closed("an internal error stopped the lane");
                }
            }
        };
    }

    /** Takes turns with the node's link, so that each batch is acted on whole before the next. */
    private synchronized void fromLane(Message message, Link lane, Consumer<FromProcess> back) {
        WorkerJob first = requireNonNull(owner);
        if (message instanceof ToProcess.Express batch && lane.equals(driverLane)) {
            receive(first, batch, back, System.nanoTime());
            threads.wake();
        } else if (message instanceof LinkMessage.Lane(JobId job, WorkerId worker)
                && job.value() == first.job()
                && worker.equals(self)) {
            Optional.ofNullable(driverLane).ifPresent(Link::close);
            driverLane = lane;
            lane.send(message);
        } else {
            lane.close();
        }
    }

    private void receive(
            WorkerJob workerJob, ToProcess.Express batch, @Nullable Consumer<FromProcess> back, long nowNanos) {
        if (outbox.accept(batch, back)) {
            for (int i = 0; i < batch.messages().size(); i++) {
                receive(workerJob, batch.messages().get(i), nowNanos);
            }
        }
    }

    private void enter(LinkMessage.Enter enter) {
        List<Path> classPath = enter.classPath().stream().map(Path::of).toList();
        if (callers == null) {
            UserLoader loader = UserLoader.of(classPath, threads.interrupts::classLoaded);
            SystemLoader.replaceWith(loader, classPath);
            callers = new Callers(loader, classPath, threads::actorClasses, WorkerMain::partialValues);
            WorkerJob first =
                    new WorkerJob(enter, self, callers, new Callers.Loaders(loader, loader), false, outbox, blobs);
            first.bypass = new BypassShell(first, threads, links);
            owner = first;
            TENANTS.add(first);
        } else {
            guests.put(enter.job(), new WorkerJob(enter, self, callers, callers.enter(classPath), true, outbox, blobs));
        }
    }

    private static @Nullable PartialValues partialValues() {
        EntityHost host = requireNonNull(owner).entities;
        return host == null ? null : host.partialValues();
    }

    // Its loader stays open, as the actor may have kept objects of its classes.
    private void leave(JobId job) {
        WorkerJob first = requireNonNull(owner);
        WorkerJob leaving = first.job() == job.value() ? first : guests.remove(job);
        if (leaving != null) {
            if (TENANTS.remove(leaving)) {
                threads.decide(core -> core.stopAll(leaving));
            }
            leaving.session.end("job " + job + ", which made this ref, has ended");
            Optional.ofNullable(first.entities).ifPresent(host -> host.jobEnded(job));
        }
    }

    private void receive(WorkerJob workerJob, ToProcess message, long nowNanos) {
        Session session = workerJob.session;
        switch (message) {
            case ToProcess.Construct construct -> {
                TENANTS.add(workerJob);
                threads.add(workerJob, construct, nowNanos);
            }
            case ToProcess.Work work -> threads.add(workerJob, work, nowNanos);
            case ToProcess.Express batch -> receive(workerJob, batch, null, nowNanos);
            case ToProcess.Listen _ ->
                Optional.ofNullable(links.listen(true))
                        .map(FromProcess.Listening::new)
                        .ifPresent(workerJob::send);
            case ToProcess.CallEntity call -> entities().receive(workerJob, call);
            case ToProcess.Probe probe -> entities().probed(probe);
            case ToProcess.Trace trace -> threads.trace(trace.waits());
            case ToProcess.Resolved resolved -> session.locked(() -> session.resolved(resolved));
            case ToProcess.Answer answer -> session.locked(() -> session.answered(answer));
            case ToProcess.Interrupt interrupt ->
                threads.decide(core -> core.interrupt(interrupt.lease(), interrupt.task()));
            case ToProcess.Dump dump when dump.seconds() > 0 -> Profiler.record(dump, scratch(), workerJob::send);
            case ToProcess.Dump dump ->
                workerJob.send(new FromProcess.Dumped(dump.ticket(), threads.stacks(dump.lease(), dump.work())));
            case ToProcess.Revoke revoke -> threads.decide(core -> core.revoke(revoke.lease()));
            case ToProcess.Recorded recorded -> threads.decide(core -> core.recorded(recorded));
            case ToProcess.Stop stop -> {
                if (workerJob.bypass != null) {
                    session.locked(bypassOf(workerJob)::stopping);
                }
                threads.decide(core -> core.stop(workerJob, stop));
            }
            case ToProcess.Nest leave ->
                session.locked(() -> bypassOf(workerJob).nest(leave));
            case ToProcess.Spare given ->
                session.locked(() -> bypassOf(workerJob).spare(given));
            case ToProcess.Routed news ->
                session.locked(() -> bypassOf(workerJob).routed(news));
            case ToProcess.Reroute order ->
                session.locked(() -> bypassOf(workerJob).reroute(order));
            case ToProcess.Admit order -> admit(workerJob, order);
            case ToProcess.TakeOver order -> threads.decide(core -> core.takeOver(order));
            case ToProcess.Full news -> session.jobIsFull(news.full());
            case ToProcess.Collect _ -> gcTrigger.request();
            case ToProcess.Output _,
                    ToProcess.OfTrial _,
                    ToProcess.Over _,
                    ToProcess.Restore _,
                    ToProcess.LookUp _,
                    ToProcess.Keep _,
                    ToProcess.Unspool _ -> throw new IllegalArgumentException("only a driver is told " + message);
        }
    }

    /** Callers learn of a host only once it is constructed. */
    private static EntityHost entities() {
        return requireNonNull(requireNonNull(owner).entities);
    }

    private static Bypass bypassOf(WorkerJob workerJob) {
        return requireNonNull(workerJob.bypass).core;
    }

    private void admit(WorkerJob workerJob, ToProcess.Admit order) {
        boolean admitted = threads.ask(core -> core.admit(order));
        workerJob.send(new FromProcess.Admitted(order.route(), admitted ? links.listen(order.remote()) : null));
    }

    /** Nothing has run here for a while, so nothing would make garbage and set off a collection. */
    private void idle() {
        WorkerJob workerJob = owner;
        if (workerJob != null && workerJob.session.holdsRefs()) {
            gcTrigger.request();
        }
    }

    /**
     * Runs the shutdown hooks, and exits. This is done on the link's own thread, as HotSpot would wait 300 ms for one
     * that is in a native call, such as a read.
     */
    private void exit(Duration grace) {
        WorkerJob workerJob = owner;
        if (workerJob != null && workerJob.entities != null) {
            entities().end();
        }
        // No answer could be read any more, so a hook that asks the cluster must fail, and not wait.
        TENANTS.forEach(tenant -> tenant.session.end("its worker is exiting"));
        links.close();
        Thread.ofPlatform().name("troupe-exit").daemon().start(() -> {
            // The node kills us first, unless it has died.
            long endMs = Clock.nowMs() + 2 * grace.toMillis();
            while (Clock.nowMs() < endMs) {
                var _ = Thread.interrupted();
                LockSupport.parkNanos(grace.toNanos() / 10);
            }
            closed("its shutdown hooks did not end");
        });
        System.exit(0);
    }

    @Override
    public void closed(String reason) {
        ProcessGroupReaper.endAll();
        ProcessGroups.kill(ProcessHandle.current(), leadsGroup);
        Runtime.getRuntime().halt(0);
    }
}
