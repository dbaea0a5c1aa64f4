package dev.troupe.internal.node;

import dev.troupe.internal.link.Clock;
import dev.troupe.internal.node.core.NodeCore;
import dev.troupe.internal.node.core.NodeEffect;
import dev.troupe.internal.node.core.ProcessCore;
import dev.troupe.internal.node.core.WorkerExit;
import dev.troupe.internal.store.NodeStore;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.WorkerId;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The actor around the Node core. Its children are the store, the workers, the processes, and the jobs of detached actors. */
final class NodeActor {
    private static final Logger LOG = LoggerFactory.getLogger(NodeActor.class);

    /** Something that happened, as the call on the core that reports it. */
    interface Input {
        void applyTo(NodeCore core, long nowMs);
    }

    /** The node is closing, so nothing that happens from here on is news. */
    static final Input SILENCE = (_, _) -> {};

    record WorkerEnded(WorkerId worker, WorkerExit exit) implements Input {
        WorkerEnded(WorkerId worker, String how) {
            this(worker, WorkerExit.of(how));
        }

        @Override
        public void applyTo(NodeCore core, long nowMs) {
            core.workerExited(worker, exit);
        }
    }

    /** What the actor performs its effects on. */
    record Parts(
            NodeSpec spec,
            FrameRouter router,
            NodeStore store,
            WorkerSupervisor supervisor,
            ClientLinks clients,
            BlobAdoption adoptions,
            UseMeter meter,
            Consumer<ToNode.Provision> provisioner,
            Runnable admitted,
            Runnable drained,
            Consumer<String> failed) {}

    /** A Worker actor or a Process actor. */
    private record Child(Consumer<List<? extends Message>> tell, Consumer<Boolean> stop, Runnable resumeOutput) {
        /** The core may hold back a worker's end for a moment, and meanwhile still gives it orders. */
        static final Child ENDED = new Child(_ -> {}, _ -> {}, () -> {});
    }

    private final ActorContext<Input> context;
    private final ActorRef<Input> self;
    private final Parts parts;
    private final NodeCore core;
    private final Ticks<Input> ticks;
    private final Map<WorkerId, Child> workers = new HashMap<>();

    /** The worker JVMs that have not been told to stop. */
    private final Set<WorkerId> wanted = new HashSet<>();

    private @Nullable Drain loggedDrain;

    private NodeActor(ActorContext<Input> context, Parts parts) {
        this.context = context;
        this.parts = parts;
        self = context.getSelf();
        core = new NodeCore(parts.spec, this::perform);
        ticks = new Ticks<>(context, this::tick);
    }

    /**
     * A node is its incarnation: its leases and channels cannot be rebuilt. So the failure of this actor or of its store
     * ends the node, and the cluster recovers as it does from any lost node.
     */
    static Behavior<Input> behavior(Parts parts) {
        return Behaviors.setup(context -> {
            NodeActor shell = new NodeActor(context, parts);
            context.watch(context.spawn(parts.store.behavior(), "store"));
            return Behaviors.<Input>receive((_, input) -> shell.receive(input), (_, signal) -> {
                parts.failed.accept(signal instanceof PostStop ? "its Node actor stopped" : "its store stopped");
                return Behaviors.stopped();
            });
        });
    }

    private Behavior<Input> receive(Input input) {
        if (input.equals(SILENCE)) {
            return Behaviors.ignore();
        }
        long nowMs = Clock.nowMs();
        if (input instanceof WorkerEnded ended) {
            workers.remove(ended.worker);
            if (wanted.remove(ended.worker)) {
                LOG.info("Worker {} has crashed: it {}", ended.worker, ended.exit.how());
            }
        }
        input.applyTo(core, nowMs);
        ticks.flush(core, nowMs);
        logDrain(core.drain());
        parts.supervisor.busyness.set(core.hasLeases());
        return Behaviors.same();
    }

    private void logDrain(@Nullable Drain drain) {
        if (Objects.equals(drain, loggedDrain)) {
            return;
        }
        loggedDrain = drain;
        if (drain == null) {
            LOG.info("The drain was given up, and the node stays");
        } else {
            LOG.info(
                    "The node drains{}: {}",
                    drain.hasDeadline() ? " within " + drain.graceMs() / 1000 + " s" : "",
                    drain.reason());
        }
    }

    private void tick(NodeCore ticked, long nowMs) {
        ticks.tick(ticked, nowMs);
    }

    private void perform(NodeEffect effect) {
        switch (effect) {
            case NodeEffect.Send send -> parts.router.route(send.frame());
            case NodeEffect.TellWorker tell ->
                workers.getOrDefault(tell.worker(), Child.ENDED).tell.accept(tell.messages());
            case NodeEffect.StartWorker start when start.profile().process() -> startProcess(start);
            case NodeEffect.StartWorker start -> startWorker(start);
            case NodeEffect.StopWorker stop -> {
                wanted.remove(stop.worker());
                workers.getOrDefault(stop.worker(), Child.ENDED).stop.accept(stop.orderly());
            }
            case NodeEffect.KillCommand kill -> parts.supervisor.killCommand(kill.worker(), kill.pid(), kill.why());
            case NodeEffect.ResumeOutput resume ->
                workers.getOrDefault(resume.worker(), Child.ENDED).resumeOutput.run();
            case NodeEffect.FetchCode fetch -> fetchCode(fetch);
            case NodeEffect.Free free -> parts.store.free(List.of(free.blob()));
            case NodeEffect.Promote promote -> parts.store.promote(promote.blob());
            case NodeEffect.FreeAll all -> {
                parts.store.endJob(all.job());
                parts.supervisor.standIns.jobEnded(all.job());
            }
            case NodeEffect.ReportStore report ->
                context.pipeToSelf(
                        parts.store.report(),
                        (store, _) -> (node, _) -> node.storeReported(
                                report.ledger(),
                                report.ticket(),
                                new QueryResult.StoreRow(
                                        parts.spec.name(), report.withBlobs() ? store : store.totals())));
            case NodeEffect.Measure order ->
                context.pipeToSelf(
                        parts.meter.measure(order.workers()),
                        (use, _) -> (node, _) -> node.measured(order.ledger(), order.ticket(), use));
            case NodeEffect.HostJob order -> hostJob(order);
            case NodeEffect.Answer answer -> parts.clients.answer(answer.ticket(), answer.finding());
            case NodeEffect.DismissDrivers _ -> parts.clients.dismissDrivers();
            case NodeEffect.Adopt(var order) ->
                parts.adoptions.adopt(order, refusal -> self.tell((node, _) -> node.adopted(order.blob(), refusal)));
            case NodeEffect.KeepState(var order) ->
                parts.adoptions.keep(order, how -> self.tell((node, _) -> node.stateKept(order.copy(), how)));
            case NodeEffect.DropState(var state) -> parts.adoptions.drop(state);
            case NodeEffect.Provision(var order) -> parts.provisioner.accept(order);
            case NodeEffect.Leave _ -> parts.drained.run();
            case NodeEffect.Admitted _ -> parts.admitted.run();
        }
    }

    private void startWorker(NodeEffect.StartWorker start) {
        WorkerProcess process = parts.supervisor.add(start.worker());
        if (start.job() != null && start.profile().jvmOptions().contains(JvmProfile.SHIPPED_FOLDER)) {
            process.standInRoot = parts.supervisor.standIns.rootFor(start.job(), process.ended);
        }
        ActorRef<WorkerActor.Command> actor = context.spawn(
                WorkerActor.behavior(process, start.profile(), parts.supervisor, self),
                "worker-" + Long.toHexString(start.worker().value()));
        wanted.add(start.worker());
        workers.put(
                start.worker(),
                new Child(process::send, orderly -> actor.tell(new WorkerActor.Stop(orderly)), process.output::resume));
        context.watchWith(actor, new WorkerEnded(start.worker(), "was stopped, as its actor failed"));
    }

    private void startProcess(NodeEffect.StartWorker start) {
        ActorRef<ProcessActor.Input> actor = context.spawn(
                ProcessActor.behavior(start, parts.spec.name(), parts.supervisor.addProgram(start.worker()), self),
                "process-" + Long.toHexString(start.worker().value()));
        workers.put(
                start.worker(),
                new Child(
                        messages -> actor.tell(process -> messages.forEach(process::receive)),
                        _ -> actor.tell(ProcessCore::dismiss),
                        () -> {}));
        context.watchWith(actor, new WorkerEnded(start.worker(), "was stopped, as its actor failed"));
    }

    private void fetchCode(NodeEffect.FetchCode fetch) {
        JobId job = fetch.job();
        context.pipeToSelf(parts.store.code(fetch.code(), fetch.sources()), (paths, error) -> (node, nowMs) -> {
            if (job != null && error == null) {
                node.codeFetched(job, paths.stream().map(Path::toString).toList());
            } else if (job != null) {
                node.codeFailed(job, String.valueOf(error.getMessage()), nowMs);
            } else if (error != null) {
                LOG.warn("Cannot keep a copy of a detached actor's code: {}", error.getMessage());
            }
        });
    }

    private void hostJob(NodeEffect.HostJob order) {
        ActorRef<HostedJobActor.Input> actor =
                context.spawn(HostedJobActor.behavior(order, parts.spec.id(), parts.router), "job-" + order.job());
        Consumer<Frame> line = frame -> actor.tell(new HostedJobActor.Input(frame));
        parts.router.attach(order.job(), line);
        // If it fails, its job ends as with any driver that dies, and the actor's record starts another.
        context.watchWith(actor, (node, _) -> {
            parts.router.detach(order.job(), line);
            node.driverDetached(order.job(), 0, 0);
        });
    }
}
