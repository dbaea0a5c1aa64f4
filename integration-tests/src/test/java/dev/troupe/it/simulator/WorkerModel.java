package dev.troupe.it.simulator;

import dev.troupe.internal.node.core.MemoryUse;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.Profile;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** A worker JVM. It queues, bounces, lends, interrupts and stops by the rules of the real one. */
final class WorkerModel {
    /** One lease's place in the worker. */
    static final class Slot {
        final LeaseId lease;
        final SessionModel owner;

        /** Null if the lease is for tasks. */
        final ToProcess.Construct construct;

        final Deque<Run> waiting = new ArrayDeque<>();
        final List<Run> running = new ArrayList<>();

        /** The refs in the actor's state. */
        final List<SessionModel.Cell> kept = new ArrayList<>();

        /** The last call that this incarnation has started, for each caller. */
        final Map<Script, Integer> lastCalls = new HashMap<>();

        /** The calls that the actor remembers. */
        int calls;

        /** The calls whose results wait for the job to record a state, with what passes each on. */
        final SequencedMap<Run, Runnable> held = new LinkedHashMap<>();

        boolean saving;
        boolean lent;
        boolean stopped;

        Slot(LeaseId lease, SessionModel owner, ToProcess.Construct construct) {
            this.lease = lease;
            this.owner = owner;
            this.construct = construct;
        }
    }

    private record Place(LeaseId lease, RefId work) {}

    private record Tenant(WorkerModel worker, JobId job, boolean guest) implements SessionModel.Port {
        @Override
        public void send(FromProcess message) {
            worker.report(guest ? new LinkMessage.Guest(job, message) : message);
        }

        @Override
        public NodeModel node() {
            return worker.node;
        }

        @Override
        public boolean isOpen() {
            return worker.alive;
        }
    }

    final WorkerId id;
    final NodeModel node;
    final Profile profile;
    final boolean isolated;
    final Map<LeaseId, Slot> slots = new LinkedHashMap<>();
    private final World world;
    private final Timeline.Pipe in;
    private final Timeline.Pipe out;
    private final Map<JobId, SessionModel> sessions = new LinkedHashMap<>();
    private final Map<Place, Run> latest = new HashMap<>();
    private SessionModel owner;
    private List<Message> outbox = new ArrayList<>();
    boolean alive = true;

    /** It died by itself, and not with its node or at its node's word. */
    boolean crashed;

    /** It was stopped after the deadline of a drain. */
    boolean evicted;

    WorkerModel(World world, NodeModel node, WorkerId id, Profile profile) {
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
                List.copyOf(slots.values()).forEach(this::advance);
            }
        });
    }

    private void receive(Message message) {
        switch (message) {
            case ToProcess own -> receive(owner, own);
            case LinkMessage.Guest guest -> receive(sessions.get(guest.job()), (ToProcess) guest.message());
            case LinkMessage.Enter enter -> {
                JobModel job = world.jobs.get(enter.job());
                SessionModel session = new SessionModel(world, job, id, new Tenant(this, job.id, owner != null));
                job.sessions.add(session);
                sessions.put(job.id, session);
                owner = owner == null ? session : owner;
            }
            case LinkMessage.Leave leave -> leave(sessions.remove(leave.job()));
            default -> throw new AssertionError("a worker cannot act on " + message);
        }
    }

    /** A real session that ends fails its waits, and so the calls that are in them. */
    private void leave(SessionModel guest) {
        guest.end();
        for (Slot slot : List.copyOf(slots.values())) {
            List.copyOf(slot.running).stream()
                    .filter(run -> run.session.equals(guest))
                    .forEach(Run::abort);
        }
    }

    private void receive(SessionModel session, ToProcess message) {
        switch (message) {
            case ToProcess.Work work -> add(session, work);
            case ToProcess.Interrupt interrupt -> interrupt(latest.get(new Place(interrupt.lease(), interrupt.task())));
            case ToProcess.Recorded recorded -> {
                Slot slot = slots.get(recorded.lease());
                if (slot != null && !slot.held.isEmpty()) {
                    slot.held.pollFirstEntry().getValue().run();
                }
            }
            case ToProcess.Revoke revoke -> revoke(slots.get(revoke.lease()));
            case ToProcess.Stop stop
            when !slots.containsKey(stop.lease()) -> session.send(new FromProcess.Stopped(stop.lease()));
            case ToProcess.Stop stop -> stopActor(slots.get(stop.lease()));
            default -> session.receive(message);
        }
    }

    private void add(SessionModel session, ToProcess.Work work) {
        if (work instanceof ToProcess.Run || work instanceof ToProcess.Construct) {
            slots.computeIfAbsent(
                    work.lease(),
                    lease -> new Slot(lease, session, work instanceof ToProcess.Construct it ? it : null));
        }
        Slot slot = slots.get(work.lease());
        Run run = new Run(world, this, slot, session, work);
        latest.put(new Place(work.lease(), work.id()), run);
        if (slot == null || slot.stopped || slot.saving || (slot.lent && slot.construct == null)) {
            run.bounce();
            return;
        }
        if (slot.construct == null) {
            Run before = slot.running.isEmpty() ? slot.waiting.peek() : slot.running.getFirst();
            Invariant.AT_MOST_ONCE.require(
                    before == null || (before.plan.retries > 0 && run.plan.retries > 0),
                    work.id(),
                    "was pipelined, though it or the task before it has retries(0)");
        }
        slot.waiting.add(run);
        slot.saving = run.saves();
    }

    /** Starts what may start. A call that is still reading its arguments may not be overtaken. */
    void advance(Slot slot) {
        int concurrency = slot.construct == null ? 1 : slot.construct.concurrency();
        boolean room = slot.running.stream().filter(each -> !each.aside).count() < concurrency
                && slot.running.stream().allMatch(each -> each.begun || each.aside);
        Run back = slot.running.stream()
                .filter(each -> each.aside && each.returning != null)
                .findFirst()
                .orElse(null);
        Run run = room ? nextIn(slot) : null;
        if (room && back != null) {
            back.aside = false;
            world.time.after(0, back.returning);
        } else if (run != null) {
            slot.waiting.remove(run);
            slot.running.add(run);
            review(slot);
            run.start();
        } else if (slot.running.isEmpty()
                && (slot.construct == null || slot.stopped)
                && slots.remove(slot.lease, slot)) {
            slot.kept.forEach(slot.owner::drop);
            if (slot.stopped) {
                slot.owner.send(new FromProcess.Stopped(slot.lease));
            }
        }
    }

    private static Run nextIn(Slot slot) {
        return slot.waiting.stream()
                .filter(run -> slot.running.stream()
                        .noneMatch(other -> other.aside && other.caller().equals(run.caller())))
                .findFirst()
                .filter(run -> !run.saves() || slot.running.isEmpty())
                .orElse(null);
    }

    /** Goes on with a run that has its arguments, once there is room if it had stepped aside. */
    void stepBack(Run run, Runnable then) {
        if (run.aside) {
            run.returning = then;
            advance(run.slot);
        } else {
            then.run();
        }
    }

    /** Lends the lease's CPUs while all that runs on it is blocked. */
    void review(Slot slot) {
        boolean blocked = (slot.construct == null || slot.construct.lends())
                && !slot.running.isEmpty()
                && slot.running.stream().allMatch(run -> run.blocked);
        if (blocked != slot.lent) {
            slot.lent = blocked;
            slot.owner.send(new FromProcess.Blocked(slot.lease, blocked));
            if (blocked && slot.construct == null) {
                bounceAllBut(slot, 0);
            }
        }
    }

    private static void bounceAllBut(Slot slot, int first) {
        while (slot.waiting.size() > first) {
            slot.waiting.removeLast().bounce();
        }
    }

    private static void revoke(Slot slot) {
        if (slot != null) {
            bounceAllBut(slot, slot.running.isEmpty() ? 1 : 0);
        }
    }

    private void interrupt(Run run) {
        world.history.calledOff(run);
        if (run.slot != null && run.slot.waiting.remove(run)) {
            run.answer(new Failure(Failure.Kind.CANCELLED, "it was cancelled"));
            run.letGo();
        } else if (run.slot != null && run.slot.running.contains(run)) {
            run.interrupt();
        }
    }

    private static void stopActor(Slot slot) {
        slot.stopped = true;
        bounceAllBut(slot, 0);
        slot.held.forEach((run, passOn) -> {
            run.answer(new Failure(Failure.Kind.ACTOR_DIED, "the actor was killed"));
            passOn.run();
        });
        slot.held.clear();
        for (Run run : List.copyOf(slot.running)) {
            run.answer(new Failure(Failure.Kind.ACTOR_DIED, "the actor was killed"));
            run.interrupt();
        }
    }

    private void report(Message message) {
        outbox.add(message);
        if (outbox.size() == 1) {
            world.time.after(world.dice.between(0, 1), this::flush);
        }
    }

    /** Sends the last words of a JVM that exits in good order. */
    void flush() {
        if (alive && !outbox.isEmpty()) {
            List<Message> batch = outbox;
            outbox = new ArrayList<>();
            out.send(0, () -> node.tell(core -> core.fromWorker(id, batch)));
        }
    }

    /** It runs on until its node ends it. */
    void useUpMemory() {
        if (alive) {
            world.history.event(this + " uses up its node's memory");
            crashed = true;
            world.history.processesLost++;
            node.tell(core -> core.memoryRunsOut(new MemoryUse("its machine", 100, 0), Map.of(id, 90L), world.nowMs()));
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
            alive = false;
            sessions.values().forEach(SessionModel::end);
            out.send(
                    world.dice.between(0, 30),
                    () -> node.tell(core -> {
                        node.workers.remove(id);
                        core.workerExited(id, "exited");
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
