package dev.troupe.internal.job;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/**
 * Keeps the finished tasks whose results are in a store, so that a lost result can be made again. A kept task holds
 * its inputs weakly: one that can itself be rebuilt goes dormant, and any other keeps its value.
 */
final class Lineage {
    private static final int TASK_OVERHEAD_BYTES = 512;

    /** How much of the driver's disk the large functions of finished tasks may take. */
    private static final long MOST_SPOOLED_BYTES = 8L << 30;

    private final Job job;
    private final SequencedSet<Task> kept = new LinkedHashSet<>();
    private long heapBytes;
    private long storedBytes;
    private long spooledBytes;

    Lineage(Job job) {
        this.job = job;
    }

    /** Decides whether a task that has just finished is kept. It still pins its inputs. */
    void finished(Task task) {
        boolean worthKeeping = false;
        for (Entry result : task.results) {
            if (task.isRepeatable() && needsProducer(result)) {
                worthKeeping = true;
            } else {
                disown(result, task.whyNotRepeatable());
            }
        }
        if (worthKeeping) {
            kept.add(task);
            heapBytes += weightOf(task);
            spooledBytes += spooledFor(task);
            task.inputs().forEach(input -> input.lineageHolds++);
            trim();
        }
    }

    private static boolean needsProducer(Entry result) {
        return result.producer != null && (result.outcome == null || result.outcome instanceof Payload.Stored);
    }

    /** An entry has lost its last copy. */
    void lost(Entry entry, String how) {
        job.story.note(entry.id, Story.Step.VALUE_LOST, how);
        uncount(entry);
        job.entries.clear(entry);
        Task producer = entry.producer;
        if (entry.spooledBytes == 0 && (producer == null || !producer.isRepeatable())) {
            String why = producer == null ? entry.origin : producer.whyNotRepeatable();
            fail(entry, how + "; it cannot be rebuilt, as " + why);
        } else {
            entry.dormant = true;
            job.later(() -> reviveIfHeld(entry));
            // One that was released while it was being made has waited for this moment to be freed.
            job.entries.review(entry);
        }
    }

    /** Something has come to hold an entry that perhaps only lineage held. */
    void needed(Entry entry) {
        uncount(entry);
        if (entry.dormant) {
            job.later(() -> reviveIfHeld(entry));
        }
    }

    private void reviveIfHeld(Entry entry) {
        if (!entry.dormant || !entry.isHeld()) {
            return;
        }
        entry.dormant = false;
        Task producer = entry.producer;
        if (entry.parts != null) {
            entry.parts.forEach(job.entries::pin);
            letGo(entry.parts);
        } else if (entry.spooledBytes > 0) {
            job.peers.tell(
                    job.peers.driver,
                    new ToProcess.Restore(
                            entry.id,
                            entry.inner.stream().map(inner -> inner.id).toList()));
        } else if (producer == null) {
            fail(entry, "it cannot be rebuilt, as " + entry.origin);
        } else if (kept.contains(producer)) {
            producer.inputs().forEach(job.entries::pin);
            drop(producer);
            job.tasks.runAgain(producer);
        }
    }

    void restored(RefId id, Outcome outcome) {
        Entry entry = job.entries.find(id);
        if (entry == null || entry.outcome != null) {
            job.blobs.discard(outcome);
            return;
        }
        List<Entry> inner = entry.inner;
        entry.inner = List.of();
        entry.dormant = false;
        job.entries.publish(entry, outcome);
        job.entries.unpinAll(inner);
    }

    private void fail(Entry entry, String why) {
        entry.dormant = false;
        job.entries.publish(entry, new Failure(Failure.Kind.OBJECT_LOST, "object " + entry.id + " is lost: " + why));
    }

    void onlyLineageHolds(Entry entry) {
        if (entry.dormant || entry.keptBytes > 0) {
            return;
        }
        if (entry.parts != null) {
            entry.dormant = true;
            entry.parts.forEach(part -> part.lineageHolds++);
            job.entries.unpinAll(entry.parts);
        } else if (entry.outcome instanceof Payload.Inline inline) {
            entry.keptBytes = inline.weight();
            heapBytes += entry.keptBytes;
            trim();
        } else if (entry.outcome instanceof Payload.Stored stored) {
            if (entry.producer == null
                    && entry.spooledBytes == 0
                    && storedBytes + stored.size() <= job.settings.keptInputBytes()) {
                entry.keptBytes = stored.size();
                storedBytes += entry.keptBytes;
            } else {
                entry.dormant = true;
                job.entries.clear(entry);
            }
        }
    }

    /** An entry has left the table. */
    void freed(Entry entry) {
        uncount(entry);
        if (entry.spooledBytes > 0) {
            entry.spooledBytes = 0;
            job.peers.tell(job.peers.driver, new ToProcess.Unspool(entry.id));
        }
        if (entry.gatherer != null) {
            entry.gatherer.gatherings.remove(entry);
        }
        if (entry.parts != null && entry.dormant) {
            letGo(entry.parts);
        } else if (entry.parts != null) {
            job.entries.unpinAll(entry.parts);
        }
        Task producer = entry.producer;
        disown(entry, "");
        if (producer != null && producer.resultsOwned == 0) {
            drop(producer);
        }
    }

    private void trim() {
        while ((heapBytes > job.settings.lineageBytes() || spooledBytes > MOST_SPOOLED_BYTES) && !kept.isEmpty()) {
            Task oldest = kept.getFirst();
            drop(oldest);
            for (Entry result : oldest.results) {
                disown(result, "the job's lineage outgrew its bound, and its task was forgotten");
            }
        }
    }

    private void drop(Task task) {
        if (kept.remove(task)) {
            heapBytes -= weightOf(task);
            spooledBytes -= spooledFor(task);
            letGo(task.inputs());
        }
    }

    private static void disown(Entry result, String why) {
        if (result.producer != null) {
            result.producer.resultsOwned--;
            result.producer = null;
            result.origin = why;
        }
    }

    private void letGo(List<Entry> inputs) {
        for (Entry input : inputs) {
            input.lineageHolds--;
            job.entries.review(input);
        }
    }

    private void uncount(Entry entry) {
        if (entry.outcome instanceof Payload.Stored) {
            storedBytes -= entry.keptBytes;
        } else {
            heapBytes -= entry.keptBytes;
        }
        entry.keptBytes = 0;
    }

    private static long spooledFor(Task task) {
        return task.invocation.function() == null ? task.arguments.getFirst().spooledBytes : 0;
    }

    private static long weightOf(Task task) {
        return TASK_OVERHEAD_BYTES + task.invocation.weight() + 128L * task.results.size();
    }

    /** Describes what is kept, for a check that nothing is once all refs are gone. */
    List<String> leftovers() {
        return kept.isEmpty() && heapBytes == 0 && storedBytes == 0 && spooledBytes == 0
                ? List.of()
                : List.of("lineage of " + kept.size() + " tasks, " + heapBytes + " + " + storedBytes + " bytes");
    }
}
