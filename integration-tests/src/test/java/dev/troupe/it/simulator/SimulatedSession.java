package dev.troupe.it.simulator;

import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.session.core.RefTable;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.internal.wire.WorkerId;
import dev.troupe.internal.worker.core.Bypass;
import dev.troupe.internal.worker.core.Execution;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** One process's part in a job. It is the real ref table, with a garbage collector, and a client of the store. */
final class SimulatedSession {
    static final long PAUSE_AFTER_MISS_MS = 100;

    /** The process around a session. */
    interface Port {
        void send(FromProcess message);

        default void aboutToWait() {}

        NodeModel node();

        boolean isOpen();
    }

    final JobModel job;
    final WorkerId self;
    final Port port;
    final RefTable table = new RefTable() {
        @Override
        protected void send(FromProcess message) {
            SimulatedSession.this.send(message);
        }

        @Override
        protected void afterwards(Runnable listener) {
            world.time.after(0, listener);
        }

        @Override
        public void settle(RefState cell, Payload.Inline value) {
            world.history.settledUnseen++;
            world.history.resolved(world.history.fact(cell.id), value);
            super.settle(cell, value);
        }

        @Override
        protected void track(Instance instance) {
            SimulatedRef ref = (SimulatedRef) instance;
            ref.tracked = true;
            collectIfGarbage(ref);
        }
    };

    /** The instances that have been neither released nor collected. */
    final Map<RefId, List<SimulatedRef>> instances = new LinkedHashMap<>();

    /** The refs that the job has sent here inside a value. */
    final Set<RefId> received = new HashSet<>();

    /** Who hears of the trials of each experiment that runs. */
    final Map<Long, Consumer<TrialUpdate>> experiments = new HashMap<>();

    private final World world;
    private final Map<Long, Consumer<JobReply>> questions = new HashMap<>();
    private final Map<RefId, Consumer<Outcome>> entityCalls = new HashMap<>();
    private long lastNumber;
    boolean ended;

    /** Null unless this is the job that owns a worker. */
    Bypass bypass;

    SimulatedSession(World world, JobModel job, WorkerId self, Port port) {
        this.world = world;
        this.job = job;
        this.self = self;
        this.port = port;
    }

    void end() {
        ended = true;
        table.end(new Failure(Failure.Kind.CLUSTER_UNAVAILABLE, "the session has ended"));
    }

    void send(FromProcess message) {
        send(message, null);
    }

    /** Sends for some work's own thread. A task or a call must have its ref already. */
    void send(FromProcess message, Execution by) {
        if (!ended && (bypass == null || !bypass.divert(message, by))) {
            port.send(message);
        }
    }

    RefId mintId(int count) {
        lastNumber += count;
        return new RefId(job.id.value(), self.value(), lastNumber - count + 1);
    }

    SimulatedRef mint(Fact fact, boolean outcomeFollows) {
        return mint(fact.id, outcomeFollows);
    }

    SimulatedRef mint(RefId id, boolean outcomeFollows) {
        return table.mint(instanceOf(new RefState(id)), outcomeFollows);
    }

    SimulatedRef local(Fact fact, Outcome outcome) {
        return instanceOf(RefState.local(fact.id, outcome));
    }

    /** Makes another instance of a ref, as reading a value does. */
    SimulatedRef use(RefId id) {
        SimulatedRef ref = instanceOf(table.use(id));
        ref.tracked = true;
        return ref;
    }

    SimulatedRef borrow(RefId id) {
        SimulatedRef ref = use(id);
        ref.borrowed = true;
        return ref;
    }

    private SimulatedRef instanceOf(RefState cell) {
        SimulatedRef ref = new SimulatedRef(world.history.fact(cell.id), cell);
        instances.computeIfAbsent(cell.id, _ -> new ArrayList<>()).add(ref);
        return ref;
    }

    List<RefId> share(List<SimulatedRef> refs) {
        return refs.stream().map(table::share).toList();
    }

    static List<RefId> idsOf(List<SimulatedRef> refs) {
        return refs.stream().map(ref -> ref.fact.id).toList();
    }

    void release(SimulatedRef ref) {
        instances.get(ref.cell().id).remove(ref);
        instances.remove(ref.cell().id, List.of());
        table.release(ref.cell());
    }

    /** Users' code has lost its last reference to it. */
    void discard(SimulatedRef ref) {
        ref.unreachable = true;
        collectIfGarbage(ref);
    }

    private void collectIfGarbage(SimulatedRef ref) {
        if (ref.unreachable && ref.tracked) {
            world.time.after(world.dice.oneOf(0, 3, 500), () -> release(ref));
        }
    }

    void ask(JobRequest question, Consumer<JobReply> then) {
        long request = mintId(1).number();
        questions.put(request, then);
        send(new FromProcess.Ask(request, question));
    }

    RefId callEntity(EntityCall call, Consumer<Outcome> then) {
        RefId id = mintId(1);
        entityCalls.put(id, then);
        send(new FromProcess.CallEntity(id, call, "", null));
        return id;
    }

    void receive(ToProcess message) {
        switch (message) {
            case ToProcess.Resolved(RefId id, Outcome outcome)
            when entityCalls.containsKey(id) -> {
                send(new FromProcess.Release(id, 1));
                entityCalls.remove(id).accept(outcome);
            }
            case ToProcess.Resolved resolved -> resolved(resolved.id(), resolved.outcome());
            case ToProcess.Answer answer -> questions.remove(answer.request()).accept(answer.reply());
            case ToProcess.OfTrial of -> heard(of.news());
            case ToProcess.Collect _ -> {} // The collector runs soon enough anyway.
            default -> throw new AssertionError("a session cannot act on " + message);
        }
    }

    private void heard(TrialUpdate news) {
        Consumer<TrialUpdate> listener = experiments.get(news.trial().experiment());
        if (listener != null) {
            listener.accept(news);
        } else if (news instanceof TrialUpdate.Reported report) {
            send(new FromProcess.Verdict(report.ticket(), new JobReply.Halt()));
        }
    }

    private void resolved(RefId id, Outcome outcome) {
        received.addAll(outcome instanceof Payload payload ? payload.refs() : List.of());
        if (!ended
                && instances.getOrDefault(id, List.of()).stream().anyMatch(ref -> ref.fact != null && !ref.borrowed)) {
            world.history.resolved(world.history.fact(id), outcome);
        }
        table.resolved(id, outcome);
    }

    /** Writes a value to the store of whichever node this process has its link to. */
    void store(Value value, Consumer<Payload.Stored> then) {
        NodeModel node = port.node();
        BlobId blob = new BlobId(job.id, self, mintId(1).number());
        send(new FromProcess.Writing(blob, node.id));
        long size = world.dice.oneOf(100_000, 4_000_000);
        node.store.write(blob, size, value, () -> !ended && port.isOpen() && node.equals(port.node()), written -> {
            if (written) {
                then.accept(new Payload.Stored(blob, size, value.refs(), List.of(node.id)));
            } else if (!ended) {
                send(new FromProcess.Abandon(blob));
                world.time.after(PAUSE_AFTER_MISS_MS, () -> store(value, then));
            }
        });
    }

    /** Reads and checks the value of a ref. Answers with the refs inside it, or with null if a blob cannot be had. */
    void read(Fact fact, Payload payload, Consumer<List<RefId>> then) {
        switch (payload) {
            case Payload.Inline inline -> then.accept(world.history.read(fact, world.history.decode(inline)));
            case Payload.Stored stored ->
                port.node()
                        .store
                        .open(stored, value -> then.accept(value == null ? null : world.history.read(fact, value)));
            case Payload.Gathered gathered -> {
                Invariant.VALUE_IS_RIGHT.require(
                        gathered.parts().size() == fact.parts.size(), fact.id, "has the wrong number of parts");
                readParts(fact.parts, gathered, 0, then);
            }
        }
    }

    private void readParts(List<Fact> facts, Payload.Gathered gathered, int index, Consumer<List<RefId>> then) {
        if (index == facts.size()) {
            then.accept(gathered.refs());
            return;
        }
        read(facts.get(index), gathered.parts().get(index), refs -> {
            if (refs == null) {
                then.accept(null);
            } else {
                readParts(facts, gathered, index + 1, then);
            }
        });
    }
}
