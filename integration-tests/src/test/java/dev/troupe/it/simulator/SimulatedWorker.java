package dev.troupe.it.simulator;

import dev.troupe.internal.node.core.MemoryUse;
import dev.troupe.internal.node.core.WorkerExit;
import dev.troupe.internal.wire.DirectMessage;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerAddress;
import dev.troupe.internal.wire.WorkerId;
import dev.troupe.internal.worker.core.DirectCallers;
import dev.troupe.internal.worker.core.Execution;
import dev.troupe.internal.worker.core.Slot;
import dev.troupe.internal.worker.core.WayToJob;
import dev.troupe.internal.worker.core.WorkerCore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A worker JVM: the real core, with threads that run scripts, and a socket to its node. */
final class SimulatedWorker implements WorkerCore.Effects {
    private record Place(LeaseId lease, RefId work) {}

    /** A job in this worker. */
    private final class JobLink implements SimulatedSession.Port, Execution.JobSender {
        private final SimulatedSession session;

        JobLink(JobModel job) {
            session = new SimulatedSession(world, job, id, this);
            job.sessions.add(session);
        }

        @Override
        public void send(FromProcess message) {
            if (message instanceof FromProcess.Finished finished && host == null) {
                latest.get(new Place(finished.lease(), finished.task())).reported();
            } else if (message instanceof FromProcess.Saved(LeaseId lease, var _, Failure _)) {
                actors.get(lease).wasUnsaved = true;
            } else if (message instanceof FromProcess.Stopped(LeaseId lease)) {
                stopping.remove(lease);
            }
            outbox.add(equals(owner) ? message : new LinkMessage.Guest(session.job.id, message));
            if (outbox.size() == 1) {
                world.time.after(world.dice.between(0, 1), SimulatedWorker.this::flush);
            }
        }

        @Override
        public void report(FromProcess message) {
            send(message);
        }

        @Override
        public NodeModel node() {
            return node;
        }

        @Override
        public boolean isOpen() {
            return alive;
        }
    }

    final WorkerId id;
    final NodeModel node;
    final JvmProfile profile;
    final boolean isolated;
    final WorkerCore core = new WorkerCore(this);

    /** The work that the core has taken on, until it has ended or gone back. */
    final List<Run> runs = new ArrayList<>();

    final Set<LeaseId> stoppedLeases = new HashSet<>();
    private final World world;
    private final Timeline.Pipe in;
    private final Timeline.Pipe out;
    private final WayToJob toJob = new WayToJob(this::relay);
    private final Map<JobId, JobLink> jobs = new LinkedHashMap<>();
    private final Map<LeaseId, Plan> actors = new HashMap<>();
    private final Map<Place, Run> latest = new HashMap<>();
    private final Set<LeaseId> stopping = new HashSet<>();
    private final Map<RefId, Run> lastCalled = new HashMap<>();
    private JobLink owner;
    private boolean tickDue;
    private List<Message> outbox = new ArrayList<>();
    boolean alive = true;

    /** Null unless it hosts entities. */
    SimulatedHost host;

    /** It died by itself, and not with its node or at its node's word. */
    boolean crashed;

    /** It was stopped after the deadline of a drain. */
    boolean evicted;

    SimulatedWorker(World world, NodeModel node, WorkerId id, JvmProfile profile) {
        this.world = world;
        this.node = node;
        this.id = id;
        this.profile = profile;
        isolated = profile.isolated();
        in = world.time.pipe();
        out = world.time.pipe();
        in.send(world.dice.oneOf(1, 10, 200), () -> {});
        world.history.workers.put(id, this);
    }

    void tell(List<? extends Message> messages) {
        in.send(0, () -> {
            if (alive) {
                messages.forEach(this::receive);
                startThreads();
            }
        });
    }

    void byLane(ToProcess.Express batch, Consumer<FromProcess> back) {
        if (alive && !node.isFrozen(id) && toJob.accept(batch, back)) {
            batch.messages().forEach(this::receive);
            startThreads();
        }
    }

    void called(DirectMessage message, DirectCallers.Caller caller) {
        core.receive(message, caller);
        startThreads();
    }

    /** The result of a direct call is leaving. */
    void reported(RefId call) {
        lastCalled.get(call).reported();
    }

    void startThreads() {
        core.claimThreads(nowNanos()).forEach(slot -> startThreadIf(true, slot));
    }

    private void receive(Message message) {
        switch (message) {
            case ToProcess own -> receive(owner, own);
            case LinkMessage.Guest guest -> receive(jobs.get(guest.job()), (ToProcess) guest.message());
            case LinkMessage.Enter enter -> {
                jobs.put(enter.job(), new JobLink(world.jobs.get(enter.job())));
                if (owner == null) {
                    owner = jobs.get(enter.job());
                    owner.session.bypass = new SimulatedBypass(world, this, owner.session, owner).core;
                }
            }
            case LinkMessage.Leave leave -> {
                // A session that ends fails its waits, and so the calls that are in them.
                JobLink leaving = jobs.remove(leave.job());
                core.slots().stream()
                        .filter(slot -> slot.owner().equals(leaving))
                        .forEach(slot -> stoppedLeases.add(slot.lease()));
                core.stopAll(leaving).forEach(Execution::retire);
                SimulatedSession guest = leaving.session;
                guest.end();
                if (host != null) {
                    host.jobEnded(leave.job());
                }
                running().filter(run -> run.session.equals(guest)).toList().forEach(Run::abort);
            }
            default -> throw new AssertionError("a worker cannot act on " + message);
        }
    }

    private void receive(JobLink job, ToProcess message) {
        if (message instanceof ToProcess.Express batch) {
            if (toJob.accept(batch, null)) {
                batch.messages().forEach(this::receive);
            }
            return;
        } else if (message instanceof ToProcess.Construct order && order.kind() != null) {
            host = new SimulatedHost(world, this, job.session, order);
            return;
        } else if (host != null && host.receive(job.session, message)) {
            return;
        }
        switch (message) {
            case ToProcess.Work work -> add((Run.Attempt) executionOf(job, work));
            case ToProcess.Interrupt(LeaseId lease, RefId task) -> {
                world.history.calledOff(latest.get(new Place(lease, task)));
                core.interrupt(lease, task).forEach(Execution::retire);
            }
            case ToProcess.Recorded recorded -> core.recorded(recorded).forEach(Execution::retire);
            case ToProcess.Revoke revoke -> core.revoke(revoke.lease()).forEach(Execution::retire);
            case ToProcess.Stop stop -> {
                stoppedLeases.add(stop.lease());
                stopping.add(stop.lease());
                if (job.session.bypass != null) {
                    job.session.bypass.stopping();
                }
                core.stop(job, stop).forEach(Execution::retire);
            }
            case ToProcess.Listen _ -> job.send(new FromProcess.Listening(new WorkerAddress(id, "", 0)));
            case ToProcess.Nest leave -> job.session.bypass.nest(leave);
            case ToProcess.Spare given -> {
                world.history.spares++;
                job.session.bypass.spare(given);
            }
            case ToProcess.Routed news -> job.session.bypass.routed(news);
            case ToProcess.Reroute order -> job.session.bypass.reroute(order);
            case ToProcess.Admit order ->
                job.send(new FromProcess.Admitted(
                        order.route(), core.admit(order) ? new WorkerAddress(id, "", 0) : null));
            case ToProcess.TakeOver order -> {
                world.history.callsTakenOver += order.calls().size();
                core.takeOver(order).forEach(Execution::retire);
            }
            default -> job.session.receive(message);
        }
    }

    private void add(Run.Attempt attempt) {
        Run run = attempt.run();
        if (run.work instanceof ToProcess.Construct) {
            actors.put(run.work.lease(), run.plan);
        }
        WorkerCore.Admission admission = core.add(attempt, nowNanos());
        if (admission == WorkerCore.Admission.BOUNCED) {
            attempt.retire();
            return;
        }
        for (Run before : run.work instanceof ToProcess.Run ? runs : List.<Run>of()) {
            Invariant.AT_MOST_ONCE.require(
                    before.equals(run)
                            || !before.work.lease().equals(run.work.lease())
                            || (before.plan.retries > 0 && run.plan.retries > 0),
                    run.plan.id,
                    "was pipelined, though it or a task before it has retries(0)");
        }
        startThreadIf(admission == WorkerCore.Admission.NEEDS_THREAD, attempt.slot());
    }

    SimulatedSession ownerOf(Slot slot) {
        return ((JobLink) slot.owner()).session;
    }

    long nowNanos() {
        return world.nowMs() * 1_000_000;
    }

    Stream<Run> running() {
        return runs.stream().filter(run -> run.startNanos > 0);
    }

    void startThreadIf(boolean needed, Slot slot) {
        if (needed) {
            later(world.dice.oneOf(0, 0, 1), () -> takeUp(core.next(slot, nowNanos())));
        }
    }

    void takeUp(Execution next) {
        if (next != null) {
            ((Run.Attempt) next).run().start();
        }
    }

    private void later(long ms, Runnable action) {
        world.time.after(ms, () -> {
            if (alive) {
                action.run();
            }
        });
    }

    @Override
    public Execution executionOf(Execution.JobSender job, ToProcess.Work work) {
        Run run = new Run(world, this, ((JobLink) job).session, job, work);
        runs.add(run);
        latest.put(new Place(work.lease(), work.id()), run);
        lastCalled.put(work.id(), run);
        return run.attempt;
    }

    @Override
    public void giveUpSavingAfter(long nanos, Slot slot, long batch) {
        later(nanos / 1_000_000, () -> startThreadIf(core.giveUpSaving(slot, batch, nowNanos()), slot));
    }

    @Override
    public void tickSoon() {
        if (!tickDue) {
            tickDue = true;
            later(1, () -> {
                tickDue = false;
                core.tick().forEach(Execution::retire);
            });
        }
    }

    @Override
    public void wakeReturning() {
        running().forEach(Run::wake);
    }

    @Override
    public void evict(Object actor, boolean killed) {
        ((SimulatedActor) actor).kept.forEach(ref -> ((SimulatedActor) actor).home.discard(ref));
    }

    private void flush() {
        if (alive && !outbox.isEmpty()) {
            List<Message> batch = outbox;
            outbox = new ArrayList<>();
            toJob.send(batch);
        }
    }

    /** Sends the last words of a JVM that exits in good order. */
    void flushLast() {
        if (alive) {
            toJob.relayAll();
            flush();
        }
    }

    private void relay(List<Message> batch) {
        out.send(0, () -> node.tell(it -> it.fromWorker(id, batch)));
    }

    /** It runs on until its node ends it. */
    void useUpMemory() {
        if (alive) {
            world.history.event(this + " uses up its node's memory");
            crashed = true;
            world.history.processesLost++;
            node.tell(it ->
                    it.memoryRunsOut(new MemoryUse("its machine", 100, 0), Map.of(id, 90L), List.of(), world.nowMs()));
        }
    }

    void crash() {
        if (alive) {
            world.history.event(this + " crashes");
            crashed = true;
            world.history.processesLost++;
            stop();
        }
    }

    void stop() {
        if (alive) {
            Invariant.EVERYTHING_COMES_BACK.require(
                    stopping.isEmpty() || !core.slots().isEmpty(),
                    null,
                    this + " never said that an actor had stopped");
            alive = false;
            jobs.values().forEach(job -> job.session.end());
            out.send(
                    world.dice.between(0, 30),
                    () -> node.tell(it -> {
                        node.workers.remove(id);
                        it.workerExited(id, WorkerExit.of("exited"));
                    }));
        }
    }

    boolean isLost() {
        return crashed || node.lost;
    }

    @Override
    public String toString() {
        return (isolated ? "isolated worker " : "worker ") + id + " on " + node;
    }
}
