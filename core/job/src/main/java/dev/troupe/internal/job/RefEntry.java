package dev.troupe.internal.job;

import dev.troupe.internal.results.ValueNote;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one ref points at, and who holds it. */
final class RefEntry {
    final RefId id;

    /** Null while it is being made or rebuilt, while it is dormant or shelved, and always for a gathering or an actor. */
    @Nullable
    Outcome outcome;

    /** The task that is making it, or that can make it again. */
    @Nullable
    JobTask producer;

    /** Why it cannot be rebuilt, if it has no producer. */
    String origin;

    /** The elements, if it was made by {@code Ref.all}. */
    @Nullable
    List<RefEntry> parts;

    /** The process that made it, if it has parts. */
    @Nullable
    JobProcess gatherer;

    @Nullable
    OwnActor actor;

    /** Ends the stream that it stands for, once nothing holds it; null if it is none. */
    @Nullable
    Runnable endStream;

    /** The entries that its value contains, and so keeps. */
    List<RefEntry> inner = List.of();

    @Nullable
    List<InputWait> waiters;

    /** Holds by unfinished tasks, by actors and by other entries. */
    int pins;

    /** How many of the pins are those of processes that wait for its outcome. */
    int watches;

    /** Holds by finished tasks that may have to run again. They keep the way to make it, but not its stored bytes. */
    int lineageHolds;

    /** Only lineage holds it, and its value has been let go. */
    boolean dormant;

    /** What it counts against the bounds of lineage, while only lineage holds it and its value is kept. */
    long keptBytes;

    /** The size of the driver's own copy, if this is a large function that it can store again; otherwise zero. */
    long spooledBytes;

    /** Null unless the job is durable, and a recorded task has met it. */
    @Nullable
    ValueNote note;

    /** Its value is only in the storage, and nobody has asked for it yet. */
    boolean shelved;

    /** The process that made the ref, until it has been told the outcome. */
    @Nullable
    JobProcess submitter;

    // Nearly every entry has one holding process at most, which therefore needs no map.
    private @Nullable JobProcess first;
    private int firstHolds;
    private @Nullable Map<JobProcess, Integer> others;

    // The entries that one worker holds first are chained, so that its loss finds them and a task allocates nothing.
    private @Nullable RefEntry heldBefore;
    private @Nullable RefEntry heldAfter;

    RefEntry(RefId id, String origin) {
        this.id = id;
        this.origin = origin;
    }

    void addHold(JobProcess holder) {
        if (holder.equals(first)) {
            firstHolds++;
        } else if (first == null && others == null) {
            first = holder;
            firstHolds = 1;
            holder.entriesHeld++;
            chainTo(holder);
        } else {
            if (others == null) {
                others = new LinkedHashMap<>();
            }
            if (others.merge(holder, 1, Integer::sum) == 1) {
                holder.entriesHeld++;
                holder.alsoHeld.add(this);
            }
        }
    }

    /** Returns whether the holder has now let go altogether. */
    boolean dropHolds(JobProcess holder, int count) {
        if (holder.equals(first)) {
            firstHolds -= count;
            if (firstHolds > 0) {
                return false;
            }
            first = null;
            unchainFrom(holder);
        } else if (others != null && others.containsKey(holder)) {
            if (others.merge(holder, -count, Integer::sum) > 0) {
                return false;
            }
            others.remove(holder);
            holder.alsoHeld.remove(this);
            others = others.isEmpty() ? null : others;
        } else {
            return false;
        }
        holder.entriesHeld--;
        return true;
    }

    /** The driver needs no chain, as the job does not outlive it. */
    private void chainTo(JobProcess holder) {
        if (holder.node != null) {
            heldBefore = holder.lastHeld;
            if (heldBefore != null) {
                heldBefore.heldAfter = this;
            }
            holder.lastHeld = this;
        }
    }

    private void unchainFrom(JobProcess holder) {
        if (holder.node != null) {
            if (heldBefore != null) {
                heldBefore.heldAfter = heldAfter;
            }
            if (heldAfter != null) {
                heldAfter.heldBefore = heldBefore;
            } else {
                holder.lastHeld = heldBefore;
            }
            heldBefore = null;
            heldAfter = null;
        }
    }

    static List<RefEntry> heldBy(JobProcess worker) {
        List<RefEntry> held = new ArrayList<>(worker.alsoHeld);
        for (RefEntry entry = worker.lastHeld; entry != null; entry = entry.heldBefore) {
            held.add(entry);
        }
        return held;
    }

    boolean hasShelf() {
        return note != null && note.shelf != null;
    }

    boolean isBeingMade() {
        return producer != null && producer.isUnfinished();
    }

    boolean isHeld() {
        return pins > 0 || first != null || others != null;
    }

    List<JobProcess> holders() {
        List<JobProcess> holders = new ArrayList<>(others == null ? List.of() : others.keySet());
        if (first != null) {
            holders.addFirst(first);
        }
        return holders;
    }
}
