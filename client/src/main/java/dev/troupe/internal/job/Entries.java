package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The job's refs: their outcomes, who waits for each, and when each is freed. */
final class Entries {
    private final Job job;
    private final Map<RefId, Entry> table = new LinkedHashMap<>();
    private final Deque<Entry> maybeUnheld = new ArrayDeque<>();

    Entries(Job job) {
        this.job = job;
    }

    Collection<Entry> all() {
        return table.values();
    }

    @Nullable
    Entry find(RefId id) {
        return table.get(id);
    }

    /** Makes an entry that its maker holds once. */
    Entry create(RefId id, Holder maker, String origin) {
        Entry entry = new Entry(id, origin);
        table.put(id, entry);
        entry.addHold(maker);
        return entry;
    }

    /** Holds an entry for a task, an actor or another entry. A ref that is not known reads as a lost object. */
    Entry pin(RefId id) {
        Entry entry = table.get(id);
        if (entry == null) {
            entry = new Entry(id, "");
            entry.outcome = new Failure(Failure.Kind.OBJECT_LOST, "object " + id + " was released by all who held it");
            table.put(id, entry);
        }
        pin(entry);
        return entry;
    }

    List<Entry> pinAll(List<RefId> ids) {
        if (ids.isEmpty()) {
            return List.of();
        }
        List<Entry> pinned = new ArrayList<>(ids.size());
        ids.forEach(id -> pinned.add(pin(id)));
        return pinned;
    }

    void pin(Entry entry) {
        entry.pins++;
        job.lineage.needed(entry);
    }

    void unpinAll(List<Entry> entries) {
        for (int i = 0; i < entries.size(); i++) {
            entries.get(i).pins--;
            review(entries.get(i));
        }
    }

    /** Frees the entry once the current step is over, if nothing holds it then. */
    void review(Entry entry) {
        if (!entry.isHeld()) {
            maybeUnheld.add(entry);
        }
    }

    void release(Holder holder, RefId id, int holds) {
        Entry entry = table.get(id);
        if (entry != null && entry.dropHolds(holder, holds)) {
            review(entry);
        }
    }

    void releaseAll(Holder holder) {
        for (Iterator<Entry> each = table.values().iterator(); holder.entriesHeld > 0 && each.hasNext(); ) {
            Entry entry = each.next();
            if (entry.dropHolds(holder, Integer.MAX_VALUE)) {
                review(entry);
            }
        }
    }

    void put(Holder maker, RefId id, Outcome outcome) {
        Entry known = table.get(id);
        if (known == null) {
            publish(create(id, maker, "it was put, so there is no task to run again"), outcome);
        } else {
            // A small result that its submitter took over, and hands back while we still have it.
            known.addHold(maker);
            job.lineage.needed(known);
        }
    }

    void putSpooled(Holder maker, RefId id, Payload.Stored function) {
        Entry entry = create(id, maker, "");
        entry.spooledBytes = function.size();
        publish(entry, function);
    }

    void gather(Holder maker, RefId id, List<RefId> parts) {
        Entry entry = create(id, maker, "");
        entry.parts = pinAll(parts);
        entry.gatherer = maker;
        maker.gatherings.add(entry);
    }

    /** Sets an outcome, and wakes those who wait for it. */
    void publish(Entry entry, Outcome outcome) {
        entry.outcome = outcome;
        if (outcome instanceof Payload payload) {
            entry.inner = pinAll(payload.refs());
        }
        if (outcome instanceof Payload.Stored stored && !job.blobs.claim(stored.blob(), entry)) {
            job.lineage.lost(entry, "the node that it was written to is gone");
            return;
        }
        Holder submitter = entry.submitter;
        if (submitter != null) {
            entry.submitter = null;
            job.peers.tell(submitter, new ToProcess.Resolved(entry.id, handOver(entry, submitter)));
        }
        List<Waiter> waiters = entry.waiters;
        if (waiters != null) {
            entry.waiters = null;
            for (Waiter waiter : waiters) {
                if (outcome instanceof Failure || --waiter.missing == 0) {
                    job.later(() -> check(waiter));
                }
            }
        }
        review(entry);
    }

    /** Takes an entry's value away, and with it the holds that the value had. */
    void clear(Entry entry) {
        if (entry.outcome instanceof Payload.Stored stored) {
            job.blobs.free(stored.blob());
        }
        entry.outcome = null;
        // A spooled function comes back byte for byte, so the refs in it must stay.
        if (entry.spooledBytes == 0) {
            unpinAll(entry.inner);
            entry.inner = List.of();
        }
    }

    /** Calls back, at once if it can, when all the inputs have values or one has failed. The caller holds them. */
    void await(Waiter waiter) {
        check(waiter);
    }

    // A value that was there may have been lost since, so the count of those missing is only a reason to look again.
    private void check(Waiter waiter) {
        if (waiter.over) {
            return;
        }
        List<Entry> missing = new ArrayList<>();
        Failure failure = scan(waiter.inputs, missing);
        if (failure != null || missing.isEmpty()) {
            waiter.over = true;
            waiter.then.accept(failure);
            return;
        }
        waiter.missing = missing.size();
        for (Entry entry : missing) {
            if (entry.waiters == null) {
                entry.waiters = new ArrayList<>(2);
            }
            entry.waiters.add(waiter);
        }
    }

    private static @Nullable Failure scan(List<Entry> inputs, List<Entry> missing) {
        for (Entry input : inputs) {
            Failure failure = input.outcome instanceof Failure own ? own : null;
            if (input.parts != null) {
                failure = scan(input.parts, missing);
            } else if (input.outcome == null) {
                missing.add(input);
            }
            if (failure != null) {
                return failure;
            }
        }
        return null;
    }

    static boolean haveValues(List<Entry> inputs) {
        for (int i = 0; i < inputs.size(); i++) {
            Entry input = inputs.get(i);
            if (input.parts == null ? !(input.outcome instanceof Payload) : !haveValues(input.parts)) {
                return false;
            }
        }
        return true;
    }

    /** Gives a process an entry's outcome as soon as there is one. */
    void watch(Holder holder, RefId id) {
        List<Entry> watched = List.of(pin(id));
        watched.getFirst().watches++;
        await(new Waiter(watched, failure -> {
            watched.getFirst().watches--;
            job.peers.tell(
                    holder,
                    new ToProcess.Resolved(id, failure == null ? handOver(watched.getFirst(), holder) : failure));
            unpinAll(watched);
        }));
    }

    /** Returns an outcome for a message to a process, which from now on holds the refs inside it. */
    Outcome handOver(Entry entry, Holder to) {
        if (entry.parts != null) {
            return new Payload.Gathered(entry.parts.stream()
                    .map(part -> (Payload) handOver(part, to))
                    .toList());
        }
        addHolds(entry.inner, to);
        Outcome outcome = requireNonNull(entry.outcome);
        return outcome instanceof Payload.Stored stored ? job.blobs.located(stored) : outcome;
    }

    static void addHolds(List<Entry> entries, Holder holder) {
        for (int i = 0; !holder.lost && i < entries.size(); i++) {
            entries.get(i).addHold(holder);
        }
    }

    /** Frees what is no longer held. Returns whether there was anything to look at. */
    boolean collect() {
        boolean any = !maybeUnheld.isEmpty();
        for (Entry entry = maybeUnheld.poll(); entry != null; entry = maybeUnheld.poll()) {
            boolean beingMade = entry.producer != null && entry.producer.isUnfinished();
            if (entry.isHeld() || beingMade) {
                continue;
            }
            if (entry.actor != null) {
                job.actors.unheld(entry.actor);
            }
            if (entry.lineageHolds > 0) {
                job.lineage.onlyLineageHolds(entry);
            } else if (table.remove(entry.id, entry)) {
                job.lineage.freed(entry);
                clear(entry);
            }
        }
        return any;
    }
}
