package dev.troupe.it.simulator;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** What has really happened. It judges each start, value and outcome as it occurs. */
final class History {
    private static final int BULKY_BYTES = 60_000;
    private static final int INDEX_OFFSET = 36;

    private record Note(long atMs, RefId subject, String what, Object where) {}

    final Map<WorkerId, SimulatedWorker> workers = new HashMap<>();
    final Map<BlobId, Value> blobs = new HashMap<>();
    final Map<GroupAddress, GroupPlan> groups = new LinkedHashMap<>();

    /** How many workers have crashed, and nodes been lost. */
    int processesLost;

    /** How often the paths that leave the job out were taken, and left again. */
    int settledUnseen;

    int callsTakenOver;
    int nestedChildren;
    int spares;
    int answersByLane;

    /** How often tasks left because their driver was about to wait. */
    int lastBatches;

    /** How many outcomes were recorded, and how many values read back from a storage. */
    int recorded;

    int unshelved;

    private final World world;
    private final Map<RefId, Fact> facts = new HashMap<>();
    private final Map<RefId, Plan> plans = new LinkedHashMap<>();
    private final List<Value> values = new ArrayList<>();
    private final List<Note> notes = new ArrayList<>();

    /** The nodes of workers that were sent something before they had a JVM, as one waits for its GPU's last user to exit. */
    private final Map<WorkerId, NodeId> awaitedOn = new HashMap<>();

    History(World world) {
        this.world = world;
    }

    Fact add(Fact fact) {
        facts.put(fact.id, fact);
        return fact;
    }

    Plan add(Plan plan) {
        plans.put(plan.id, plan);
        note(plan.id, "is submitted", null);
        return plan;
    }

    Fact fact(RefId id) {
        return facts.get(id);
    }

    Plan plan(RefId id) {
        // A job mints the id of a stream's later producer by itself.
        return plans.containsKey(id) ? plans.get(id) : world.streams.planOf(id.job());
    }

    Collection<Plan> plans() {
        return plans.values();
    }

    Payload.Inline encode(Value value) {
        values.add(value);
        // A worker tells functions apart by their first bytes, and there are to be few.
        ByteBuffer bytes = ByteBuffer.allocate(value.of() != null && value.of().bulky ? BULKY_BYTES : 40)
                .putInt(0, values.size() % 2)
                .putInt(INDEX_OFFSET, values.size() - 1);
        return new Payload.Inline(bytes.array(), value.refs());
    }

    /** Returns null for the result of work that returns nothing. */
    Value decode(Payload.Inline inline) {
        return inline.bytes().length == 0
                ? null
                : values.get(ByteBuffer.wrap(inline.bytes()).getInt(INDEX_OFFSET));
    }

    /** Notes which workers a job has sent work to, as it may be lost before it arrives. */
    void sent(Frame frame) {
        for (Message message : frame.messages()) {
            if (message instanceof ToNode.Deliver delivery) {
                sent(delivery.worker(), delivery.messages());
                if (!workers.containsKey(delivery.worker())) {
                    awaitedOn.put(delivery.worker(), (NodeId) frame.to());
                }
            }
        }
    }

    void sent(WorkerId worker, List<ToProcess> messages) {
        for (ToProcess each : messages) {
            if (each instanceof ToProcess.Work work && plans.containsKey(work.id())) {
                plan(work.id()).sentTo.add(worker);
            }
        }
    }

    /** Returns whether a worker's node was lost before it started the JVM. No job can tell that from the loss of one that ran. */
    boolean isLostUnstarted(WorkerId worker) {
        NodeId node = awaitedOn.get(worker);
        return node != null && !workers.containsKey(worker) && world.membership.node(node).lost;
    }

    /** Returns how often the same work has started before. */
    int started(Run run) {
        Plan plan = run.plan;
        Invariant.REFUSED_ACTOR_NEVER_RUNS.require(!plan.refused, plan.id, "was constructed");
        if (plan.job.keeper != null && !run.calledOff && !run.worker.node.lost) {
            plan.job.keeper.starts(run);
        }
        if (plan.actor == null && (plan.retries == 0 || plan.target != null)) {
            long free = plan.retries == 0
                    ? 0
                    : plan.sentTo.stream().filter(id -> workers.get(id).evicted).count();
            Invariant.AT_MOST_ONCE.require(plan.starts <= plan.retries + free, plan.id, "has started too often");
        }
        if (plan.shape != null) {
            Invariant.WORK_RUNS_WHERE_IT_ASKED.require(
                    Objects.equals(InheritedOptions.of(plan.shape, plan.priority), run.attempt.inheritedOptions()),
                    plan.id,
                    "passes on the wrong group or priority");
        }
        if (plan.target != null) {
            plan.target.callsBegun++;
            run.actor().calls++;
            requireOrder(run.actor().lastCalls, plan);
            // An incarnation that has been given up cannot know it, and nobody sees what it does.
            if (plan.starts == 0 && !run.worker.node.lost) {
                requireOrder(plan.target.lastCalls, plan);
                Past.check(plan);
            }
        }
        return plan.starts++;
    }

    private static void requireOrder(Map<Script, Integer> lastCalls, Plan call) {
        Integer last = lastCalls.put(call.submitter, call.order);
        Invariant.CALLS_START_IN_ORDER.require(
                last == null || last < call.order, call.id, "started after a later call");
    }

    void calledOff(Run run) {
        run.calledOff = true;
        requireNotStale(run);
    }

    private static void requireNotStale(Run run) {
        Invariant.STALE_ATTEMPT_IS_IGNORED.require(
                !(run.calledOff && run.seen), run.plan.id, "has the value of an attempt that was called off");
    }

    void damaged(Value value) {
        value.of().damaged = true;
        value.of().job.damaged = true;
        note(value.of().id, "loses a copy", null);
    }

    /** Checks a value that was read for a ref, and returns the refs inside it. */
    List<RefId> read(Fact fact, Value value) {
        if (value == null) {
            Invariant.VALUE_IS_RIGHT.require(fact.plan != null && fact.plan.results.isEmpty(), fact.id, "has no value");
            return List.of();
        }
        if (fact.kind == Fact.Kind.STATE) {
            fact.calls = value.of().calls;
            return List.of();
        }
        Invariant.VALUE_IS_RIGHT.require(fact.equals(value.of()), fact.id, "has the value of another ref");
        succeeded(fact);
        if (value.by() != null) {
            value.by().seen = true;
            requireNotStale(value.by());
            Invariant.OUTCOME_IS_FINAL.require(
                    fact.large || fact.madeBy == null || fact.madeBy.equals(value.by()), fact.id, "has had two values");
            fact.madeBy = value.by();
        }
        return value.refs();
    }

    private static void succeeded(Fact fact) {
        fact.succeeded = true;
        if (fact.kind == Fact.Kind.RESULT && fact.job.keeper != null) {
            fact.job.keeper.seen(fact.plan);
        }
        if (fact.kind == Fact.Kind.READINESS) {
            GroupPlan group = fact.plan.group;
            Invariant.GROUP_IS_WHOLE.require(
                    group.held.size() == group.spec.bundles().size(), fact.id, "is ready too soon");
        }
        Invariant.OUTCOME_IS_FINAL.require(fact.failedWith == null, fact.id, "has both failed and succeeded");
    }

    /** Checks an outcome that has reached a process that holds the ref. */
    void resolved(Fact fact, Outcome outcome) {
        if (outcome instanceof Payload.Inline inline) {
            read(fact, decode(inline));
        }
        if (!(outcome instanceof Failure failure)) {
            note(fact.id, "is seen to have a value", null);
            succeeded(fact);
            return;
        }
        note(fact.id, "is seen to have failed", failure.message());
        if (failure.kind() != Failure.Kind.OBJECT_LOST) {
            boolean same = fact.failedWith == null || fact.failedWith == failure.kind() || !fact.parts.isEmpty();
            Invariant.OUTCOME_IS_FINAL.require(same && !fact.succeeded, fact.id, "has had two outcomes");
            fact.failedWith = failure.kind();
        }
        if (!new Causes(world).explain(fact, failure.kind())) {
            throw Invariant.FAILURE_HAS_A_CAUSE.broken(
                    fact.id, "failed with " + failure.kind() + ": " + failure.message());
        }
    }

    void note(RefId subject, String what, Object where) {
        notes.add(new Note(world.nowMs(), subject, what, where));
    }

    /** Notes something that befell the cluster, which is part of every story. */
    void event(String what) {
        note(null, what, null);
    }

    /** Tells what befell a ref and the work behind it, among the events of the cluster. */
    String eventsOf(RefId id) {
        Fact fact = facts.get(id);
        Plan plan = fact == null ? plans.get(id) : fact.plan;
        StringBuilder story = new StringBuilder(plan == null ? "" : plan.id + " is a " + plan + "\n");
        for (Note note : notes) {
            if (note.subject == null || note.subject.equals(id) || (plan != null && note.subject.equals(plan.id))) {
                story.append(String.format(Locale.ROOT, "%8d ms  ", note.atMs))
                        .append(note.subject == null ? "" : "* " + note.subject + " ")
                        .append(note.what)
                        .append(note.where == null ? "" : ": " + note.where)
                        .append('\n');
            }
        }
        return story.toString();
    }
}
