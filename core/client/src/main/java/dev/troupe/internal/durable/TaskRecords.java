package dev.troupe.internal.durable;

import com.esotericsoftware.kryo.kryo5.io.Input;
import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.cache.FileDigests;
import dev.troupe.internal.cache.Uncacheable;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.results.DurableTask;
import dev.troupe.internal.results.ResultKeeper;
import dev.troupe.internal.results.ResultKeeper.Status;
import dev.troupe.internal.results.ResultKey;
import dev.troupe.internal.results.Shelf;
import dev.troupe.internal.results.ValueNote;
import dev.troupe.internal.storage.DamagedException;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Payload;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;

/** Decides which outcomes are recorded, and whether a record holds for a task. One thread uses it. */
final class TaskRecords implements AutoCloseable {
    final ResultLog log;
    final TaskSlots slots;

    private final ValueKeys values;
    private final ShelvedValues shelves;

    /** Whether the records of this run are known to be of this code, on whichever machine and JDK. */
    private final boolean sameCode;

    TaskRecords(ResultLog log, ShelvedValues shelves, List<Path> classPath, boolean sameCode) {
        this.log = log;
        this.shelves = shelves;
        this.sameCode = sameCode;
        values = new ValueKeys(shelves.printer());
        slots = new TaskSlots(shelves.printer(), values, log, classPath);
    }

    ResultKeeper.Lookup lookUp(DurableTask task, boolean whole)
            throws FencedException, DamagedException, InterruptedException {
        ResultKey slot = slots.slotOf(task);
        ResultLog.Entry entry = slot == null ? null : log.find(slot);
        boolean ofThisRun = entry != null && entry.run() == log.run();
        if (entry == null || (entry.kind() != ResultLog.Kind.SUCCEEDED && !ofThisRun)) {
            return Status.MISSING;
        } else if (entry.kind() == ResultLog.Kind.STARTED) {
            return Status.STARTED;
        } else if (!whole) {
            return Status.UNCOMPARED;
        }
        TaskSlots.Conditions now;
        try {
            now = slots.conditionsOf(task);
        } catch (ValueKeys.Unknown | StackOverflowError e) {
            // It has run, perhaps with these inputs.
            return Status.STARTED;
        }
        Input body = log.bodyOf(entry);
        TaskSlots.Conditions then = new TaskSlots.Conditions(OutcomeFormat.readKey(body), OutcomeFormat.readKey(body));
        Map<String, String> below = OutcomeFormat.readPrograms(body);
        if (task.marks.callsEntity() && entry.kind() == ResultLog.Kind.SUCCEEDED) {
            // It has had its effect, whatever the code is now. But only the entity has its objects in a form that other
            // code can read.
            ResultKeeper.Found found = OutcomeFormat.read(body, task.id, values::identify);
            boolean readable = (sameCode && ofThisRun)
                    || (then.equals(now) && !then.code().equals(TaskSlots.UNKNOWN_CODE))
                    || (found.results().getFirst().outcome instanceof Payload.Inline value
                            && !ValueCodec.holdsObjects(MemorySegment.ofArray(value.bytes())));
            slots.finished(task, then);
            return readable ? found : Status.STARTED;
        }
        if (now == null || !then.inputs().equals(now.inputs())) {
            // Tasks that are told apart only by their order may have changed places, so this one may have run in
            // another slot.
            return ofThisRun && inputsOf(task).stream().anyMatch(values::isLate) ? Status.STARTED : Status.MISSING;
        } else if (!(sameCode && ofThisRun)) {
            if (then.code().equals(TaskSlots.UNKNOWN_CODE)
                    || now.code().equals(TaskSlots.UNKNOWN_CODE)
                    || anyIsEdited(below)) {
                // It may be the same task, so one that cannot be repeated runs only when the user asks for that.
                return ofThisRun ? Status.STARTED : Status.MISSING;
            } else if (!then.code().equals(now.code())) {
                return Status.MISSING;
            }
        }
        ResultKeeper.Found found = OutcomeFormat.read(body, task.id, values::identify);
        if (anyIsLost(found.results()) || anyIsLost(found.inner())) {
            return Status.STARTED;
        }
        slots.addToAncestors(task, below);
        slots.finished(task, then);
        return found;
    }

    /** A program that is gone is one that the task has made for itself. */
    private static boolean anyIsEdited(Map<String, String> programs) {
        try {
            for (Map.Entry<String, String> program : programs.entrySet()) {
                File file = new File(program.getKey());
                if (file.isFile() && !FileDigests.of(file).equals(program.getValue())) {
                    return true;
                }
            }
            return false;
        } catch (IOException | Uncacheable e) {
            return true;
        }
    }

    private boolean anyIsLost(List<ValueNote> notes) {
        for (int i = 0; i < notes.size(); i++) {
            Shelf shelf = notes.get(i).shelf;
            if (shelf != null && log.isLost(shelf)) {
                return true;
            }
        }
        return false;
    }

    void recordStart(DurableTask task) throws FencedException, DamagedException, InterruptedException {
        ResultKey slot = slots.slotOf(task);
        if (slot != null) {
            log.add(ResultLog.Kind.STARTED, slot, task.scope.parent != null, _ -> {});
        }
    }

    void record(DurableTask task, List<ValueNote> results)
            throws FencedException, DamagedException, InterruptedException {
        ResultKey slot = slots.slotOf(task);
        try {
            TaskSlots.Conditions conditions = slot == null ? null : slots.conditionsOf(task);
            SequencedMap<ValueNote, ResultKey> inner = new LinkedHashMap<>();
            if (slot != null
                    && conditions != null
                    && prepare(results, inner)
                    && !passesOnAnInput(task, inner.keySet())) {
                ResultLog.Kind kind = results.getFirst().outcome instanceof Failure
                        ? ResultLog.Kind.FAILED
                        : ResultLog.Kind.SUCCEEDED;
                log.add(kind, slot, task.scope.parent != null, out -> {
                    OutcomeFormat.writeKey(out, conditions.inputs());
                    OutcomeFormat.writeKey(out, conditions.code());
                    OutcomeFormat.writePrograms(out, slots.programsBelow(task));
                    OutcomeFormat.write(out, inner, results);
                });
                slots.finished(task, conditions);
            }
        } catch (ValueKeys.Unknown | BlobUnavailableException | StackOverflowError e) {
            // A value has been lost with its node meanwhile. The task counts as unfinished.
        }
    }

    /** Shelves the large ones among some values, and collects all that they contain. Returns false if that has an ordinary actor. */
    private boolean prepare(List<ValueNote> notes, SequencedMap<ValueNote, ResultKey> inner)
            throws BlobUnavailableException, FencedException, DamagedException, InterruptedException {
        for (ValueNote note : notes) {
            if (note.shelf == null && note.outcome instanceof Payload.Stored stored) {
                note.shelf = shelves.write(stored);
            }
            for (ValueNote part : note.inner) {
                if (!inner.containsKey(part)) {
                    if (!prepare(List.of(part), inner) || slots.reachesOrdinaryActor(values.contentOf(part))) {
                        return false;
                    }
                    inner.put(part, values.steadyIdentityOf(part));
                }
            }
        }
        return true;
    }

    /** Replayed, such a result would have a ref that does not equal the one that the task was given. */
    private static boolean passesOnAnInput(DurableTask task, Set<ValueNote> returned) {
        return !returned.isEmpty() && !Collections.disjoint(inputsOf(task), returned);
    }

    /** Returns all the refs that a task can reach. */
    private static Set<ValueNote> inputsOf(DurableTask task) {
        Set<ValueNote> seen = new HashSet<>();
        Deque<ValueNote> open = new ArrayDeque<>(task.captures);
        open.addAll(task.arguments);
        for (ValueNote note = open.poll(); note != null; note = open.poll()) {
            if (seen.add(note)) {
                open.addAll(note.inner);
            }
        }
        return seen;
    }

    @Override
    public void close() {
        log.close();
        slots.close();
        values.close();
    }
}
