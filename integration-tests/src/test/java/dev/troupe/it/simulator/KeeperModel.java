package dev.troupe.it.simulator;

import dev.troupe.internal.listing.Status;
import dev.troupe.internal.results.DurableTask;
import dev.troupe.internal.results.ResultKeeper;
import dev.troupe.internal.results.ResultKey;
import dev.troupe.internal.results.Shelf;
import dev.troupe.internal.results.ValueNote;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The keeper of a durable job's results, on a storage that is slow and sometimes stalls. It knows tasks by their ids, so it has no
 * records of an earlier driver to give, but it has every task looked up in some jobs.
 */
final class KeeperModel implements ResultKeeper {
    private final World world;
    private final boolean earlierRecords;
    private final Timeline.Pipe orders;
    private final Set<RefId> named = new HashSet<>();
    private final Set<RefId> started = new HashSet<>();
    private final Set<RefId> recorded = new HashSet<>();
    private final Set<RefId> withRefs = new HashSet<>();
    private final Map<Shelf, Value> shelves = new HashMap<>();
    private boolean madeNamedActor;
    JobModel job;

    KeeperModel(World world) {
        this.world = world;
        earlierRecords = world.dice.chance(0.5);
        orders = world.time.pipe();
    }

    private void later(Runnable answer) {
        orders.send(world.dice.chance(0.02) ? 3000 : world.dice.between(0, 3), () -> answer(answer));
    }

    private void answer(Runnable answer) {
        job.input(() -> job.core().fromKeeper(answer, world.nowMs()));
    }

    @Override
    public boolean hasEarlierRecords() {
        return earlierRecords;
    }

    @Override
    public void name(DurableTask task) {
        named.add(task.id);
        // Of a task whose submitter a later run could not tell, only the start is recorded.
        if (!task.arguments.isEmpty()
                || !task.captures.isEmpty()
                || (task.scope.parent == null && task.scope.round == 2)) {
            withRefs.add(task.id);
        }
    }

    @Override
    public void leaveOut(RefId first, int results) {}

    @Override
    public void ordinaryActor(RefId actor) {
        madeNamedActor = true;
    }

    @Override
    public void lookUp(DurableTask task, boolean whole, Consumer<Lookup> then) {
        later(() -> then.accept(Status.MISSING));
    }

    @Override
    public void recordStart(DurableTask task, Runnable then) {
        later(() -> {
            started.add(task.id);
            then.run();
        });
    }

    @Override
    public void record(DurableTask task, List<ValueNote> results, Runnable then) {
        Stream.of(task.arguments, task.captures, results)
                .flatMap(List::stream)
                .forEach(note -> requireWhole(task, note));
        later(() -> {
            Invariant.RECORDS_COME_FIRST.require(recorded.add(task.id), task.id, "is recorded twice");
            world.history.recorded++;
            then.run();
        });
    }

    private static void requireWhole(DurableTask task, ValueNote note) {
        Invariant.RECORDS_COME_FIRST.require(
                note.outcome != null || note.gathering || note.actor || note.rebuilt,
                task.id,
                "is recorded before " + note.id + " is made");
        note.inner.forEach(inner -> requireWhole(task, inner));
    }

    /** A stream's later producer follows the plan of the first, but is a task of its own. {@link StreamModel} judges it. */
    void starts(Run run) {
        Plan plan = run.plan;
        Invariant.RECORDS_COME_FIRST.require(
                !recorded.contains(run.work.id()), plan.id, "runs although it is recorded");
        Invariant.RECORDS_COME_FIRST.require(
                plan.retries > 0 || !named.contains(plan.id) || started.contains(plan.id),
                plan.id,
                "starts before that is recorded");
    }

    /** Someone has a task's value. Only one that may have used refs, children or named actors can be unrecorded. */
    void seen(Plan plan) {
        boolean plain = plan.moves == 0 && plan.body == null && !withRefs.contains(plan.id) && !madeNamedActor;
        Invariant.RECORDS_COME_FIRST.require(
                !plain || !named.contains(plan.id) || recorded.contains(plan.id),
                plan.id,
                "is seen before it is recorded");
    }

    @Override
    public void shelve(Payload.Stored stored, Consumer<Shelf> then) {
        job.node().store.open(stored, value -> {
            Shelf shelf = value == null ? null : new Shelf(new ResultKey(0, shelves.size()), stored.size(), 0, null);
            if (value != null) {
                shelves.put(shelf, value);
            }
            world.time.after(
                    value == null ? SimulatedSession.PAUSE_AFTER_MISS_MS : world.dice.between(0, 50),
                    () -> answer(() -> then.accept(shelf)));
        });
    }

    @Override
    public void unshelve(Shelf shelf, List<RefId> refs, Consumer<Outcome> then) {
        world.history.unshelved++;
        world.time.after(
                world.dice.between(0, 50),
                () -> job.session()
                        .store(
                                shelves.get(shelf),
                                stored -> answer(() -> then.accept(
                                        new Payload.Stored(stored.blob(), stored.size(), refs, stored.nodes())))));
    }

    @Override
    public void identify(DurableTask call, boolean mayBeRecorded, BiConsumer<String, Lookup> then) {
        lookUp(call, true, answer -> then.accept(call.id.toString(), answer));
    }
}
