package dev.troupe.it.simulator;

import dev.troupe.internal.job.JobCore;
import dev.troupe.internal.job.JobSettings;
import dev.troupe.internal.node.core.NodeEffect;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A driver, or the job of a detached actor: the real core, and its link to one node after another. */
final class JobModel extends Shell implements SimulatedSession.Port {
    static final long REMOTE_GRACE_MS = 15_000;

    final JobId id;
    final boolean hosted;

    /** The driver's session comes first, and then those of the job's workers. */
    final List<SimulatedSession> sessions = new ArrayList<>();

    /** Null unless it is durable. */
    final KeeperModel keeper;

    private final JobCore core;
    private final Deque<ToProcess> inbox = new ArrayDeque<>();

    /** The large functions of which the driver has a copy. */
    final Map<RefId, Value> spool = new LinkedHashMap<>();

    private Link link;
    private int attachments;

    /** The driver has asked for the job's end, or has stayed away long enough to cause it. */
    boolean mayEnd;

    /** A copy of one of its values has been destroyed, so tasks may run again. */
    boolean damaged;

    /** How many more tasks, calls and actors the workload may start in this job. */
    int budget = 100;

    /** One attachment to a node. What is on its way when it closes is lost. */
    final class Link {
        final NodeModel node;
        final int number;
        private final Timeline.Pipe up = world.time.pipe();
        private final Timeline.Pipe down = world.time.pipe();
        private boolean open = true;

        Link(NodeModel node, int number) {
            this.node = node;
            this.number = number;
        }

        void toJob(Frame frame) {
            down.send(world.dice.between(0, 1), () -> {
                if (open) {
                    receive(frame);
                }
            });
        }

        void toNode(Frame frame) {
            up.send(0, () -> {
                if (open) {
                    node.route(frame);
                }
            });
        }

        boolean isCurrent() {
            return open && equals(link) && alive;
        }

        boolean isInUse() {
            return isCurrent() && !mayEnd;
        }

        /** A driver moves at its next ping, and keeps its link until it has another. */
        void dismiss() {
            if (!hosted) {
                world.time.after(world.dice.between(1, 500), () -> {
                    List<NodeModel> others = doors().stream()
                            .filter(other -> !other.equals(node))
                            .toList();
                    if (isCurrent() && others.isEmpty()) {
                        dismiss();
                    } else if (isCurrent()) {
                        attachTo(world.dice.pick(others));
                        close(0);
                    }
                });
            }
        }

        void close(long awayMs) {
            if (!open) {
                return;
            }
            open = false;
            long graceMs = hosted || (!alive && world.dice.chance(0.8)) ? 0 : REMOTE_GRACE_MS;
            world.time.after(world.dice.oneOf(0, 5, 800), () -> {
                node.links.remove(id, this);
                node.tell(core -> core.driverDetached(id, number, graceMs));
            });
            if (hosted) {
                exit();
            } else if (equals(link)) {
                world.time.after(awayMs + world.dice.between(1, 1000), JobModel.this::attach);
            }
        }
    }

    private JobModel(World world, JobSettings settings, boolean hosted) {
        super(world);
        this.hosted = hosted;
        id = settings.id();
        keeper = !hosted && world.recording ? new KeeperModel(world) : null;
        if (keeper != null) {
            keeper.job = this;
        }
        core = new JobCore(settings, this::emit, inbox::add, keeper);
        if (!hosted) {
            core.use(new SimulatedLanes(world, this));
        }
        world.jobs.put(id, this);
        sessions.add(new SimulatedSession(world, this, WorkerId.DRIVER, this));
    }

    /** Starts a driver, and runs its program once it is attached. */
    static void drive(World world, Consumer<JobModel> program) {
        drive(world, JobId.of(world.dice.bits()), program);
    }

    static JobModel drive(World world, JobId id, Consumer<JobModel> program) {
        Code code = new Code(List.of());
        JobModel job = new JobModel(
                world,
                world.scenario.tightLineage()
                        ? new JobSettings(id, code, JvmProfile.SHARED, true, 3000, 1 << 20)
                        : new JobSettings(id, code, JvmProfile.SHARED, true),
                false);
        job.attach();
        job.whenAttached(() -> program.accept(job));
        return job;
    }

    static void host(World world, NodeModel node, NodeEffect.HostJob order) {
        JobModel job = new JobModel(world, JobSettings.hosting(order.job(), order.hosting()), true);
        job.connect(node, 0);
        job.core.host(order.hosting());
    }

    private void whenAttached(Runnable then) {
        if (link != null) {
            then.run();
        } else if (alive) {
            world.time.after(10, () -> whenAttached(then));
        }
    }

    private List<NodeModel> doors() {
        return world.membership.running().stream()
                .filter(node -> node.admitted && !node.left)
                .toList();
    }

    private void attach() {
        List<NodeModel> nodes = doors();
        if (alive && nodes.isEmpty()) {
            world.time.after(10, this::attach);
        } else if (alive) {
            attachTo(world.dice.pick(nodes));
        }
    }

    private void attachTo(NodeModel node) {
        int number = ++attachments;
        connect(node, number);
        node.input(() -> node.core().driverAttached(id, number));
    }

    private void connect(NodeModel node, int number) {
        world.history.event("job " + id + " attaches to " + node);
        link = new Link(node, number);
        node.links.put(id, link);
        core.attached(new DriverRoute(node.id, number), world.nowMs());
        flushSoon();
    }

    /** Breaks the link. The driver attaches again, after the given time at the earliest. */
    void cutLink(long awayMs) {
        if (link != null) {
            mayEnd |= awayMs > 0;
            link.close(awayMs);
        }
    }

    /** Closes the cluster as a driver does: it waits a while for the job to end, and then leaves anyway. */
    void finish() {
        mayEnd = true;
        session().end();
        input(core::finish);
        world.time.after(3000, this::exit);
    }

    void exit() {
        if (alive) {
            world.history.event("the driver of job " + id + " exits");
            alive = false;
            mayEnd = true;
            session().end();
            if (link != null) {
                link.close(0);
            }
        }
    }

    SimulatedSession session() {
        return sessions.getFirst();
    }

    @Override
    JobCore core() {
        return core;
    }

    @Override
    void receive(Frame frame) {
        world.departures.overrun += frame.messages().contains(new ToJob.Overdue()) ? 1 : 0;
        super.receive(frame);
    }

    private void emit(Frame frame) {
        world.history.sent(frame);
        mayEnd |= frame.messages().contains(new ToLedger.Finish());
        link.toNode(frame);
    }

    @Override
    void flush() {
        do {
            for (ToProcess message = inbox.poll(); message != null; message = inbox.poll()) {
                deliver(message);
            }
            super.flush();
        } while (!inbox.isEmpty());
    }

    private void deliver(ToProcess message) {
        switch (message) {
            case ToProcess.Restore restore -> restore(restore);
            case ToProcess.Unspool unspool -> spool.remove(unspool.id());
            case ToProcess.Output _ -> {}
            case ToProcess.Over over -> {
                // Several faults together can keep a driver that has to move from the ledger for all its grace.
                boolean kept = attachments > 1 && world.scenario.faults() > 2;
                Invariant.JOB_SURVIVES.require(
                        mayEnd || hosted || kept, null, "job " + id + " was ended, as " + over.reason());
                exit();
            }
            default -> session().receive(message);
        }
    }

    private void restore(ToProcess.Restore order) {
        Value function = spool.get(order.id());
        session()
                .store(
                        function,
                        stored -> send(new FromProcess.Restored(
                                order.id(),
                                new Payload.Stored(stored.blob(), stored.size(), order.refs(), stored.nodes()))));
    }

    @Override
    public void send(FromProcess message) {
        core.fromDriver(message, world.nowMs());
        flushSoon();
        // Another of the driver's threads may wait at any time.
        mayWait(0.1);
    }

    @Override
    public void aboutToWait() {
        mayWait(0.9);
    }

    private void mayWait(double probability) {
        if (world.waits != null && world.waits.chance(probability)) {
            world.time.after(world.waits.oneOf(0, 0, 1), () -> input(this::driverWaits));
        }
    }

    private void driverWaits() {
        flush();
        long planned = world.time.eventsPlanned();
        if (alive) {
            core.driverWaits();
            flush();
        }
        world.history.lastBatches += world.time.eventsPlanned() > planned ? 1 : 0;
    }

    @Override
    public NodeModel node() {
        return link.node;
    }

    @Override
    public boolean isOpen() {
        return link.open;
    }
}
