package dev.troupe.internal.results;

import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a durable job's results. Each method returns at once. Its callback runs later, as an event of the Job core, and
 * only once all that its answer rests on is in the storage. Orders about tasks take effect in the order given.
 */
public interface ResultKeeper {
    /** What is recorded of a task. */
    sealed interface Lookup {}

    enum Status implements Lookup {
        /** Nothing, or only for other code or inputs. */
        MISSING,
        /** It has started, and has no outcome. */
        STARTED,
        /** There is an outcome, which cannot be compared until the task's inputs are whole. */
        UNCOMPARED
    }

    /**
     * An outcome. A value that has a shelf is {@link Payload.Stored#away}.
     *
     * @param inner all the refs that the results lead to, each after those that it contains
     * @param results one for each result, or one failure for all
     */
    record Found(List<ValueNote> inner, List<ValueNote> results) implements Lookup {}

    /** Returns whether anything was recorded before this job began. */
    boolean hasEarlierRecords();

    /** Gives a task that has just been submitted its place among its equals. */
    void name(DurableTask task);

    /** Says that no record stands for these results. */
    void leaveOut(RefId first, int results);

    /** Tasks that can reach this named actor are not to be recorded, as it ends with the job. */
    void ordinaryActor(RefId actor);

    /** Looks for a task whose arguments are ready. It is {@code whole} if all the refs that it can reach are. */
    void lookUp(DurableTask task, boolean whole, Consumer<Lookup> then);

    /**
     * Gives a call to an entity a text that is the same in each attempt at this job and in no other job, or null if it has none. It
     * also looks for the call, if it {@code mayBeRecorded}.
     */
    void identify(DurableTask call, boolean mayBeRecorded, BiConsumer<@Nullable String, Lookup> then);

    void recordStart(DurableTask task, Runnable then);

    /** Records an outcome, unless the task is of a kind that must be repeated. Its inputs and results are whole. */
    void record(DurableTask task, List<ValueNote> results, Runnable then);

    /** Copies a large value to the storage. The answer is null if it could not be fetched. */
    void shelve(Payload.Stored value, Consumer<@Nullable Shelf> then);

    /** Puts a value back in the object store. */
    void unshelve(Shelf shelf, List<RefId> refs, Consumer<Outcome> then);
}
