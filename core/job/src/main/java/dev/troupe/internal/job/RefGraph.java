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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The job's refs: their outcomes, who waits for each, and when each is freed. */
final class RefGraph {
    final TaskLineage lineage;

    private final EventLoop loop;
    private final JobPeers peers;
    private final BlobLocations blobs;
    private final Consumer<OwnActor> onUnheld;
    private final Consumer<RefEntry> onUnshelve;
    private final Map<RefId, RefEntry> table = new LinkedHashMap<>();
    private final Deque<RefEntry> maybeUnheld = new ArrayDeque<>();

    @SuppressWarnings("NullAway") // The lineage only keeps the reference until it is first called.
    RefGraph(
            JobSettings settings,
            EventLoop loop,
            JobPeers peers,
            BlobLocations blobs,
            TaskEventLog log,
            Consumer<JobTask> runAgain,
            Consumer<OwnActor> onUnheld,
            Consumer<RefEntry> onUnshelve) {
        this.onUnshelve = onUnshelve;
        this.loop = loop;
        this.peers = peers;
        this.blobs = blobs;
        this.onUnheld = onUnheld;
        lineage = new TaskLineage(settings, loop, peers, blobs, this, log, runAgain);
    }

    Collection<RefEntry> all() {
        return table.values();
    }

    @Nullable
    RefEntry find(RefId id) {
        return table.get(id);
    }

    @Nullable
    JobTask unfinishedProducer(RefId id) {
        RefEntry entry = table.get(id);
        return entry != null && entry.isBeingMade() ? entry.producer : null;
    }

    Stream<JobTask> unfinishedTasks() {
        return all().stream()
                .filter(RefEntry::isBeingMade)
                .map(entry -> requireNonNull(entry.producer))
                .distinct();
    }

    /** Makes an entry that its maker holds once. */
    RefEntry create(RefId id, JobProcess maker, String origin) {
        RefEntry entry = new RefEntry(id, origin);
        table.put(id, entry);
        entry.addHold(maker);
        return entry;
    }

    /** Makes an entry that no process holds yet. */
    RefEntry createPinned(RefId id, String origin) {
        RefEntry entry = new RefEntry(id, origin);
        table.put(id, entry);
        pin(entry);
        return entry;
    }

    /** Holds an entry for a task, an actor or another entry. A ref that is not known reads as a lost object. */
    RefEntry pin(RefId id) {
        RefEntry entry = table.get(id);
        if (entry == null) {
            entry = new RefEntry(id, "");
            entry.outcome = new Failure(Failure.Kind.OBJECT_LOST, "object " + id + " was released by all who held it");
            table.put(id, entry);
        }
        pin(entry);
        return entry;
    }

    List<RefEntry> pinAll(List<RefId> ids) {
        if (ids.isEmpty()) {
            return List.of();
        }
        List<RefEntry> pinned = new ArrayList<>(ids.size());
        ids.forEach(id -> pinned.add(pin(id)));
        return pinned;
    }

    void pin(RefEntry entry) {
        entry.pins++;
        lineage.needed(entry);
    }

    void unpinAll(List<RefEntry> entries) {
        for (int i = 0; i < entries.size(); i++) {
            entries.get(i).pins--;
            collectIfUnheld(entries.get(i));
        }
    }

    /** Frees the entry once the current step is over, if nothing holds it then. */
    void collectIfUnheld(RefEntry entry) {
        if (!entry.isHeld()) {
            maybeUnheld.add(entry);
        }
    }

    void release(JobProcess holder, RefId id, int holds) {
        RefEntry entry = table.get(id);
        if (entry != null && entry.dropHolds(holder, holds)) {
            collectIfUnheld(entry);
        }
    }

    void releaseAll(JobProcess worker) {
        for (RefEntry entry : RefEntry.heldBy(worker)) {
            if (entry.dropHolds(worker, Integer.MAX_VALUE)) {
                collectIfUnheld(entry);
            }
        }
    }

    void put(JobProcess maker, RefId id, Outcome outcome) {
        RefEntry known = table.get(id);
        if (known == null) {
            publish(create(id, maker, "it was put, so there is no task to run again"), outcome);
        } else {
            // A small result that its submitter took over, and hands back while we still have it.
            known.addHold(maker);
            lineage.needed(known);
        }
    }

    void putSpooled(JobProcess maker, RefId id, Payload.Stored function) {
        RefEntry entry = create(id, maker, "");
        entry.spooledBytes = function.size();
        publish(entry, function);
    }

    void gather(JobProcess maker, RefId id, List<RefId> parts) {
        RefEntry entry = create(id, maker, "");
        entry.parts = pinAll(parts);
        entry.gatherer = maker;
        maker.gatherings.add(entry);
    }

    /** Sets an outcome, and wakes those who wait for it. */
    void publish(RefEntry entry, Outcome outcome) {
        entry.outcome = outcome;
        if (outcome instanceof Payload payload) {
            entry.inner = pinAll(payload.refs());
        }
        if (outcome instanceof Payload.Stored stored && !blobs.claim(stored.blob(), entry)) {
            lineage.lost(entry, "the node that it was written to is gone");
            return;
        }
        JobProcess submitter = entry.submitter;
        if (submitter != null) {
            entry.submitter = null;
            peers.tell(submitter, new ToProcess.Resolved(entry.id, shareWith(entry, submitter)));
        }
        List<InputWait> waiters = entry.waiters;
        if (waiters != null) {
            entry.waiters = null;
            for (InputWait waiter : waiters) {
                if (outcome instanceof Failure || --waiter.missing == 0) {
                    // A value that was there may have been lost since, so this is only a reason to look again.
                    loop.later(() -> await(waiter));
                }
            }
        }
        collectIfUnheld(entry);
    }

    /** Leaves a value to the storage until someone reads it. It counts as made, and keeps the refs that it contains. */
    void shelve(RefEntry entry) {
        discard(entry.outcome);
        entry.outcome = null;
        entry.shelved = true;
        JobProcess submitter = entry.submitter;
        if (submitter != null) {
            entry.submitter = null;
            addHolds(entry.inner, submitter);
            peers.tell(submitter, new ToProcess.Resolved(entry.id, awayValueOf(entry)));
        }
        if (entry.waiters != null) {
            for (InputWait waiter : entry.waiters) {
                if (waiter.lazy && --waiter.missing == 0) {
                    loop.later(() -> await(waiter));
                }
            }
            entry.waiters.removeIf(waiter -> waiter.lazy || waiter.over);
            if (!entry.waiters.isEmpty()) {
                unshelve(entry);
            }
        }
        collectIfUnheld(entry);
    }

    private void unshelve(RefEntry entry) {
        if (entry.shelved) {
            entry.shelved = false;
            onUnshelve.accept(entry);
        }
    }

    Payload.Stored awayValueOf(RefEntry entry) {
        return Payload.Stored.away(
                requireNonNull(requireNonNull(entry.note).shelf).size(),
                entry.inner.stream().map(inner -> inner.id).toList());
    }

    /** Frees the blob of an outcome that will not be published. */
    void discard(@Nullable Outcome outcome) {
        if (outcome instanceof Payload.Stored stored) {
            blobs.free(stored.blob());
        }
    }

    /** Takes an entry's value away, and with it the holds that the value had. */
    void clear(RefEntry entry) {
        discard(entry.outcome);
        entry.outcome = null;
        // A spooled function comes back byte for byte, so the refs in it must stay.
        if (entry.spooledBytes == 0) {
            unpinAll(entry.inner);
            entry.inner = List.of();
        }
    }

    /** Calls back, at once if it can, when all the inputs have values or one has failed. The caller holds them. */
    void await(InputWait waiter) {
        if (waiter.over) {
            return;
        }
        List<RefEntry> missing = new ArrayList<>();
        Failure failure = scan(waiter.inputs, waiter.lazy, missing);
        if (failure != null || missing.isEmpty()) {
            waiter.over = true;
            waiter.then.accept(failure);
            return;
        }
        waiter.missing = missing.size();
        for (RefEntry entry : missing) {
            if (entry.waiters == null) {
                entry.waiters = new ArrayList<>(2);
            }
            entry.waiters.add(waiter);
            unshelve(entry);
        }
    }

    static boolean anyHasFailed(List<RefEntry> inputs) {
        return scan(inputs, true, new ArrayList<>()) != null;
    }

    private static @Nullable Failure scan(List<RefEntry> inputs, boolean lazy, List<RefEntry> missing) {
        for (RefEntry input : inputs) {
            Failure failure = input.outcome instanceof Failure own ? own : null;
            if (input.parts != null) {
                failure = scan(input.parts, lazy, missing);
            } else if (input.outcome == null && !(lazy && input.shelved)) {
                missing.add(input);
            }
            if (failure != null) {
                return failure;
            }
        }
        return null;
    }

    static boolean haveValues(List<RefEntry> inputs) {
        for (int i = 0; i < inputs.size(); i++) {
            RefEntry input = inputs.get(i);
            if (input.parts == null ? !(input.outcome instanceof Payload) : !haveValues(input.parts)) {
                return false;
            }
        }
        return true;
    }

    /** Gives a process an entry's outcome as soon as there is one. */
    void watch(JobProcess holder, RefId id) {
        List<RefEntry> watched = List.of(pin(id));
        watched.getFirst().watches++;
        await(new InputWait(watched, failure -> {
            watched.getFirst().watches--;
            peers.tell(
                    holder,
                    new ToProcess.Resolved(id, failure == null ? shareWith(watched.getFirst(), holder) : failure));
            unpinAll(watched);
        }));
    }

    /** Returns an outcome for a message to a process, which from now on holds the refs inside it. */
    Outcome shareWith(RefEntry entry, JobProcess to) {
        if (entry.parts != null) {
            return new Payload.Gathered(entry.parts.stream()
                    .map(part -> (Payload) shareWith(part, to))
                    .toList());
        }
        addHolds(entry.inner, to);
        return outcomeOf(entry);
    }

    /** Returns an entry's outcome, with the nodes that have it now. */
    Outcome outcomeOf(RefEntry entry) {
        return entry.outcome instanceof Payload.Stored stored
                ? new Payload.Stored(
                        stored.blob(), stored.size(), stored.refs(), List.copyOf(blobs.nodesOf(stored.blob())))
                : requireNonNull(entry.outcome);
    }

    static void addHolds(List<RefEntry> entries, JobProcess holder) {
        for (int i = 0; !holder.lost && i < entries.size(); i++) {
            entries.get(i).addHold(holder);
        }
    }

    /** Takes the deferred steps, and frees what they leave unheld. */
    void finishEvent() {
        do {
            loop.runDeferred();
        } while (collect());
    }

    /** Returns whether there was anything to look at. */
    private boolean collect() {
        boolean any = !maybeUnheld.isEmpty();
        for (RefEntry entry = maybeUnheld.poll(); entry != null; entry = maybeUnheld.poll()) {
            Runnable endStream = entry.isHeld() ? null : entry.endStream;
            if (endStream != null) {
                entry.endStream = null;
                endStream.run();
            }
            if (entry.isHeld() || entry.isBeingMade()) {
                continue;
            }
            if (entry.actor != null) {
                onUnheld.accept(entry.actor);
            }
            if (entry.lineageHolds > 0) {
                lineage.onlyLineageHolds(entry);
            } else if (table.remove(entry.id, entry)) {
                lineage.freed(entry);
                clear(entry);
            }
        }
        return any;
    }
}
