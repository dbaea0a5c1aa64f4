package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.troupe.internal.results.DurableTask;
import dev.troupe.internal.results.ResultKeeper;
import dev.troupe.internal.results.Shelf;
import dev.troupe.internal.results.ValueNote;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a durable job's tasks are looked up and recorded. The {@link ResultKeeper} works out their keys, and has the storage.
 *
 * <p>An outcome is published only once it is recorded. The exception is a task that has ended before its children, or before
 * a ref that it returns. To wait for those could deadlock, so it is published at once and recorded after them.
 * A task that cannot be repeated starts only once its start is recorded. A large result is copied while its worker still holds
 * it, and from then on is read back rather than rebuilt.
 *
 * <p>Nothing here is stored. The next driver submits the same tasks, and finds the outcomes of those that were recorded.
 */
final class DurableTasks {
    /** With this much waiting for the storage, no more tasks are started. */
    static final long MOST_UNRECORDED_BYTES = 64L << 20;

    /** The keeper pauses for a tenth of a second after each. */
    private static final int MOST_MISSES = 100;

    /** Nothing that the task did has caused these. */
    private static final Set<Failure.Kind> NOT_ITS_OWN =
            Set.of(Failure.Kind.CANCELLED, Failure.Kind.OBJECT_LOST, Failure.Kind.CLUSTER_UNAVAILABLE);

    /** Null unless the job is durable. */
    private final @Nullable ResultKeeper keeper;

    private final EventLoop loop;
    private final JobPeers peers;
    private final RefGraph refs;
    private final ValueNotes notes;
    private final JobLeases leases;
    private final TaskEventLog log;
    private final Predicate<RefId> isOwnActor;
    private final Consumer<JobTask> queue;
    private final BiConsumer<JobTask, List<Outcome>> publish;
    private final DurableTask.Scope ofTheDriver = new DurableTask.Scope(null, 0);
    private final DurableTask.Scope ofActors = new DurableTask.Scope(null, 1);

    /** Has only starts recorded, so that no task gets another's result, and none that cannot be repeated is. */
    private final DurableTask.Scope ofUnknown = new DurableTask.Scope(null, 2);

    private long unrecordedBytes;
    private int awaitingKeeper;
    private long submitted;
    private long replayed;
    private boolean warned;

    DurableTasks(
            @Nullable ResultKeeper keeper,
            EventLoop loop,
            JobPeers peers,
            RefGraph refs,
            JobLeases leases,
            TaskEventLog log,
            Predicate<RefId> isOwnActor,
            Consumer<JobTask> queue,
            BiConsumer<JobTask, List<Outcome>> publish) {
        this.keeper = keeper;
        this.loop = loop;
        this.peers = peers;
        this.refs = refs;
        this.leases = leases;
        this.log = log;
        this.isOwnActor = isOwnActor;
        this.queue = queue;
        this.publish = publish;
        notes = new ValueNotes(refs);
    }

    private ResultKeeper keeper() {
        return requireNonNull(keeper);
    }

    /** Takes on a task whose parent, if it has one, is known. A task whose submitter a later run could not tell is left out. */
    void submitted(JobTask task, JobProcess from, @Nullable AttemptId by) {
        if (keeper != null) {
            submitted(
                    task,
                    from,
                    by,
                    task.parent,
                    new DurableTask.Marks(
                            task.options.name(), task.options.shape().constraints()));
        }
    }

    /**
     * Takes on a call to an entity, which is recorded as a task is. Returns whether it must wait: for its recorded outcome, or
     * else for the request id that it has in every attempt, and for whether that must be known to the entity.
     */
    boolean identify(
            JobTask call,
            EntityCall content,
            JobProcess from,
            @Nullable AttemptId by,
            BiConsumer<@Nullable String, Boolean> identified,
            Runnable answered) {
        if (keeper == null) {
            return false;
        }
        JobTask parent = by == null ? null : refs.unfinishedProducer(by.work());
        boolean current = parent != null
                && (parent.target != null
                        || parent.attemptsMade == requireNonNull(by).number() + 1);
        String name = String.join(
                "\n",
                content.mode().name(),
                content.kind(),
                content.key().length() + ":" + content.key(),
                String.valueOf(content.request()));
        submitted(call, from, by, current ? parent : null, new DurableTask.Marks(name, Constraints.NONE, true));
        Durability state = requireNonNull(call.durability);
        awaitingKeeper++;
        keeper.identify(state.task, state.mayBeRecorded, (request, lookup) -> {
            awaitingKeeper--;
            if (call.isUnfinished() && lookup instanceof ResultKeeper.Found found) {
                replay(call, found);
            } else {
                identified.accept(
                        request, lookup == ResultKeeper.Status.STARTED && content.mode() != EntityCall.Mode.READ);
            }
            answered.run();
        });
        return true;
    }

    private void submitted(
            JobTask task, JobProcess from, @Nullable AttemptId by, @Nullable JobTask parent, DurableTask.Marks marks) {
        Durability above = parent == null ? null : parent.durability;
        DurableTask.Scope scope;
        if (parent != null && above != null) {
            scope = scopeOf(above, parent.attemptsMade);
        } else if (from.node == null) {
            scope = ofTheDriver;
        } else if (by != null
                && isDriversActor(parent != null && parent.target != null ? parent.target.id : by.work())) {
            scope = ofActors;
        } else if (!task.isRepeatable()) {
            scope = ofUnknown;
        } else {
            leaveOut(task);
            return;
        }
        if (parent != null) {
            noteAwaited(parent);
        }

        DurableTask named = new DurableTask(
                task.id,
                scope,
                task.invocation,
                task.options.shape().profile(),
                marks,
                task.results.size(),
                notes.of(task.arguments),
                notes.of(task.captures),
                notes.of(task.after));
        boolean again = parent != null && above != null && (above.mayBeRecorded || parent.attemptsMade > 1);
        task.durability = new Durability(named, above, again || keeper().hasEarlierRecords());
        task.durability.mustRepeat = scope.equals(ofUnknown);
        if (above != null) {
            above.openChildren++;
        }
        submitted++;
        keeper().name(named);
    }

    StreamRecords streamRecords() {
        return new StreamRecords(keeper(), refs);
    }

    boolean isOn() {
        return keeper != null;
    }

    /** Takes a call, or a task that is not recorded. */
    void leaveOut(JobTask task) {
        if (keeper != null) {
            keeper.leaveOut(task.id, task.results.size());
        }
    }

    /** The keeper may know an argument only by its value, so it must have that before it names the task. */
    void noteAwaited(JobTask task) {
        if (keeper == null) {
            return;
        }
        var _ = notes.of(task.after);
        var _ = notes.of(task.arguments);
    }

    /** Every driver makes such an actor anew, and all calls to it. */
    private boolean isDriversActor(RefId id) {
        return id.origin() == WorkerId.DRIVER.value() && isOwnActor.test(id);
    }

    private static DurableTask.Scope scopeOf(Durability parent, int attempt) {
        if (parent.children == null || parent.childrenOfAttempt != attempt) {
            parent.children = new DurableTask.Scope(parent.task, parent.round);
            parent.childrenOfAttempt = attempt;
        }
        return parent.children;
    }

    /** Returns whether a task must be looked up before it is queued. Its arguments need not leave the storage for that. */
    boolean holdsBack(JobTask task) {
        Durability state = task.durability;
        if (state == null || !state.mayBeRecorded || state.lookedUp) {
            return false;
        }
        state.lookedUp = true;
        task.state = WorkState.Step.IN_RECORD_LOOKUP;
        if (task.arguments.isEmpty() && task.after.isEmpty()) {
            lookUp(task, state);
            return true;
        }
        InputWait wait = new InputWait(task.awaited(), true, failure -> {
            task.stopWaiting();
            if (failure == null) {
                task.state = WorkState.Step.IN_RECORD_LOOKUP;
                lookUp(task, state);
            } else {
                finishUnrecorded(task, List.of(failure));
            }
        });
        task.state = wait;
        refs.await(wait);
        return true;
    }

    private void lookUp(JobTask task, Durability state) {
        noteAwaited(task);
        awaitingKeeper++;
        keeper().lookUp(state.task, notes.areWhole(task.inputs()), answer -> {
            awaitingKeeper--;
            if (task.isUnfinished()) {
                lookedUp(task, state, answer);
            }
        });
    }

    private void lookedUp(JobTask task, Durability state, ResultKeeper.Lookup answer) {
        switch (answer) {
            case ResultKeeper.Found found -> replay(task, found);
            // They were whole when it was recorded, so they do not wait for it.
            case ResultKeeper.Status.UNCOMPARED ->
                notes.whenWhole(task.inputs(), task::isUnfinished, () -> lookUp(task, state));
            case ResultKeeper.Status status
            when status == ResultKeeper.Status.STARTED && !task.isRepeatable() -> {
                warnOfFailure(task, "was interrupted");
                finishUnrecorded(
                        task,
                        List.of(
                                new Failure(
                                        Failure.Kind.WORKER_LOST,
                                        task.describe()
                                                + " has retries(0), and was started by an earlier attempt that recorded no outcome")));
            }
            case ResultKeeper.Status _ -> {
                refs.unpinAll(task.after);
                task.after = List.of();
                task.state = WorkState.Step.READY;
                queue.accept(task);
            }
        }
    }

    private void replay(JobTask task, ResultKeeper.Found found) {
        log.note(task.id, TaskEventLog.Step.REPLAYED, null);
        replayed++;
        List<RefEntry> revived = notes.revive(found.inner());
        List<Outcome> outcomes = new ArrayList<>(found.results().size());
        for (ValueNote result : found.results()) {
            if (result.shelf != null) {
                notes.of(task.results.get(outcomes.size())).shelf = result.shelf;
            }
            outcomes.add(requireNonNull(result.outcome));
        }
        if (outcomes.getFirst() instanceof Failure) {
            warnOfFailure(task, "has failed before");
        }
        finishUnrecorded(task, outcomes);
        refs.unpinAll(revived);
    }

    private void warnOfFailure(JobTask task, String how) {
        if (!warned) {
            warned = true;
            peers.warn(task.describe() + " " + how + ", and fails without running. 'troupe resume' and"
                    + " 'troupe run --retry-failed' run such tasks again");
        }
    }

    private void finishUnrecorded(JobTask task, List<Outcome> outcomes) {
        close(requireNonNull(task.durability));
        task.durability = null;
        publish.accept(task, outcomes);
    }

    /** Takes the outcome of a task that has a {@link Durability}, and publishes it in due course. */
    void finish(JobTask task, List<Outcome> outcomes) {
        Durability state = requireNonNull(task.durability);
        List<ValueNote> results = resultsOf(task, state, outcomes);
        boolean failed = outcomes.getFirst() instanceof Failure;
        noteAwaited(task);
        // A replay waits for a task's inputs. One that is unfinished now may end only once this result has been seen.
        if (state.mustRepeat
                || !notes.areWhole(task.inputs())
                || (outcomes.getFirst() instanceof Failure failure
                        && (NOT_ITS_OWN.contains(failure.kind()) || RefGraph.anyHasFailed(task.awaited())))) {
            finishUnrecorded(task, outcomes);
            return;
        }
        task.durability = null;
        List<RefEntry> needed = pinInputsAndInner(task, outcomes, results);
        if ((failed || state.openChildren == 0) && notes.areWhole(needed)) {
            task.state = WorkState.Step.BEING_RECORDED;
            record(state, results, Outcome.weightOf(outcomes), () -> {
                publish.accept(task, outcomes);
                refs.unpinAll(needed);
            });
            return;
        }
        publish.accept(task, outcomes);
        Runnable late =
                () -> notes.whenWhole(needed, () -> true, () -> record(state, results, 0, () -> refs.unpinAll(needed)));
        if (failed || state.openChildren == 0) {
            late.run();
        } else {
            state.afterChildren = late;
        }
    }

    /** A large result shares its entry's note, so that the entry learns of its shelf. */
    private List<ValueNote> resultsOf(JobTask task, Durability state, List<Outcome> outcomes) {
        ValueNote[] results = new ValueNote[outcomes.size()];
        for (int i = 0; i < results.length; i++) {
            RefEntry entry = task.results.get(i);
            if (outcomes.get(i) instanceof Payload.Stored stored) {
                results[i] = notes.of(entry);
                results[i].shelf = state.shelves == null ? null : state.shelves.get(stored.blob());
            } else {
                results[i] = new ValueNote(entry.id);
            }
        }
        return Arrays.asList(results);
    }

    private List<RefEntry> pinInputsAndInner(JobTask task, List<Outcome> outcomes, List<ValueNote> results) {
        List<RefEntry> needed = new ArrayList<>(task.inputs());
        needed.forEach(refs::pin);
        for (int i = 0; i < outcomes.size(); i++) {
            if (outcomes.get(i) instanceof Payload payload && !payload.refs().isEmpty()) {
                List<RefEntry> inner = refs.pinAll(payload.refs());
                needed.addAll(inner);
                results.get(i).inner = notes.of(inner);
            }
            results.get(i).outcome = outcomes.get(i);
        }
        return needed;
    }

    private void record(Durability state, List<ValueNote> results, long bytes, Runnable then) {
        if (state.mustRepeat) {
            close(state);
            then.run();
            return;
        }
        unrecordedBytes += bytes;
        awaitingKeeper++;
        keeper().record(state.task, results, () -> {
            unrecordedBytes -= bytes;
            awaitingKeeper--;
            close(state);
            then.run();
        });
    }

    private void close(Durability state) {
        Durability parent = state.parent;
        if (parent != null && --parent.openChildren == 0 && parent.afterChildren != null) {
            loop.later(parent.afterChildren);
            parent.afterChildren = null;
        }
    }

    void starting(@Nullable Attempt attempt, Consumer<JobReply> answer) {
        if (attempt == null || attempt.task.durability == null) {
            answer.accept(new JobReply.Halt());
        } else {
            noteAwaited(attempt.task);
            keeper().recordStart(
                            attempt.task.durability.task,
                            () -> answer.accept(attempt.isCurrent() ? new JobReply.Done() : new JobReply.Halt()));
        }
    }

    /** Has a task's large results copied, one after another. Its timeout no longer runs. One that stays unreadable is lost. */
    void shelve(
            @Nullable Attempt attempt, List<Payload.Stored> values, Consumer<JobReply> answer, Consumer<JobTask> lost) {
        shelve(attempt, values, 0, answer, lost);
    }

    private void shelve(
            @Nullable Attempt attempt,
            List<Payload.Stored> values,
            int misses,
            Consumer<JobReply> answer,
            Consumer<JobTask> lost) {
        Durability state = attempt == null || !attempt.isCurrent() ? null : attempt.task.durability;
        if (attempt == null || state == null || values.isEmpty()) {
            answer.accept(new JobReply.Done());
            return;
        } else if (misses == MOST_MISSES) {
            lost.accept(attempt.task);
            answer.accept(new JobReply.Done());
            return;
        }
        leases.stopClock(attempt);
        keeper().shelve(values.getFirst(), shelf -> {
            if (shelf != null) {
                state.shelves = requireNonNullElseGet(state.shelves, HashMap::new);
                state.shelves.put(values.getFirst().blob(), shelf);
            }
            shelve(
                    attempt,
                    values.subList(shelf == null ? 0 : 1, values.size()),
                    shelf == null ? misses + 1 : 0,
                    answer,
                    lost);
        });
    }

    void unshelve(RefEntry entry) {
        Shelf shelf = requireNonNull(requireNonNull(entry.note).shelf);
        awaitingKeeper++;
        keeper().unshelve(shelf, entry.inner.stream().map(inner -> inner.id).toList(), outcome -> {
            awaitingKeeper--;
            refs.lineage.restored(entry.id, outcome);
        });
    }

    /** A task's result has a handle that ends with the job. Its ancestors may keep that to themselves. */
    void returnsHandle(@Nullable Attempt attempt) {
        if (attempt != null && attempt.task.durability != null) {
            attempt.task.durability.mustRepeat = true;
        }
    }

    /** A process has made or found an actor that has a name and ends with the job. If it cannot say who has, any may have. */
    void usesOrdinaryActor(JobProcess from, @Nullable AttemptId by, RefId actor) {
        if (keeper == null) {
            return;
        }
        keeper.ordinaryActor(actor);
        List<JobTask> running = from.leases.stream()
                .flatMap(lease -> lease.currentTasks().stream())
                .toList();
        boolean known = by != null && running.stream().anyMatch(task -> task.id.equals(by.work()));
        for (JobTask task : running) {
            if (!known || task.id.equals(requireNonNull(by).work())) {
                for (Durability state = task.durability; state != null; state = state.parent) {
                    state.mustRepeat = true;
                }
            }
        }
    }

    boolean isBehind() {
        return unrecordedBytes > MOST_UNRECORDED_BYTES;
    }

    boolean awaitsKeeper() {
        return awaitingKeeper > 0;
    }

    /** Tells the user, at the job's end. */
    void summarize() {
        if (replayed > 0) {
            peers.warn(replayed + " of " + submitted + (submitted == 1 ? " task" : " tasks")
                    + " came from the job's records");
        }
    }
}
