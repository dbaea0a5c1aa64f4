package dev.troupe.internal.store.core;

import dev.troupe.internal.store.core.BlobCopy.Step;
import dev.troupe.internal.store.core.StoreEffect.DeleteFile;
import dev.troupe.internal.store.core.StoreEffect.Press;
import dev.troupe.internal.store.core.StoreEffect.Spill;
import dev.troupe.internal.wire.JobId;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Finds room for the copies that wait for it. It tries a hole, evicting cached copies, a moment for the jobs to collect
 * garbage, spilling, and a file of the copy's own, in that order, and then waits until the copy's deadline.
 */
final class SpillPolicy {
    static final long NEVER = Long.MAX_VALUE;

    /** How long memory or a disk that has failed us is left alone. */
    private static final long RETRY_MILLIS = 1000;

    /** Touching this many pages for the first time costs far more than a collection does. */
    private static final long WORTH_A_COLLECTION_BYTES = 1L << 30;

    interface Outcomes {
        /** The copy has an extent or a file; one that was to be restored may have been left in its file. */
        void placed(BlobCopy copy);

        void refused(BlobCopy copy, String reason);

        void evicted(BlobCopy copy);
    }

    private static final class Wait {
        final long deadlineMillis;
        boolean delayed;
        boolean spilledFor;

        Wait(long deadlineMillis) {
            this.deadlineMillis = deadlineMillis;
        }
    }

    private final StoreLimits limits;
    private final Outcomes outcomes;
    private final Consumer<StoreEffect> effects;
    private final Extents extents;
    private final MemoryPressure pressure = new MemoryPressure();
    private final Map<BlobCopy, Wait> waiting = new LinkedHashMap<>();
    private final Set<BlobCopy> onDisk = new LinkedHashSet<>();
    private long diskBytes;
    private long reservedBytes;
    private int spills;
    private long growAgainMillis = Long.MIN_VALUE;
    private long diskAgainMillis = Long.MIN_VALUE;
    private String memoryFault = "";
    private String diskFault = "";

    SpillPolicy(StoreLimits limits, Outcomes outcomes, Consumer<StoreEffect> effects) {
        this.limits = limits;
        this.outcomes = outcomes;
        this.effects = effects;
        this.extents = new Extents(limits.capacityBytes());
    }

    long memoryBytes() {
        return extents.usedBytes();
    }

    long diskBytes() {
        return diskBytes;
    }

    void request(BlobCopy copy, long now) {
        copy.step = Step.AWAITING_ROOM;
        waiting.put(copy, new Wait(now + limits.fullWaitMillis()));
    }

    /** The room that a copy was given could not be reserved. It waits again, though no longer than it would have. */
    void reserveFailed(BlobCopy copy, String reason, long now) {
        if (copy.inMemory()) {
            growAgainMillis = now + RETRY_MILLIS;
            memoryFault = reason;
            leaveMemory(copy);
        } else {
            diskFailed(reason, now);
            leaveDisk(copy);
        }
        copy.step = Step.AWAITING_ROOM;
    }

    /** The copy needs no more room than it has. */
    void settle(BlobCopy copy) {
        waiting.remove(copy);
    }

    /** The copy's room is held only by those who have yet to let go of it. */
    void freed(BlobCopy copy) {
        settle(copy);
        extents.freed(copy);
    }

    void reserved(BlobCopy copy) {
        if (copy.inMemory()) {
            reservedBytes = Math.max(reservedBytes, copy.offset + Extents.spanOf(copy.size));
        }
    }

    boolean isReserved(BlobCopy copy) {
        return copy.inMemory() ? copy.offset + Extents.spanOf(copy.size) <= reservedBytes : copy.whole;
    }

    void spillEnded() {
        spills--;
    }

    void diskFailed(String reason, long now) {
        diskAgainMillis = now + RETRY_MILLIS;
        diskFault = reason;
    }

    void leaveMemory(BlobCopy copy) {
        if (copy.inMemory()) {
            extents.release(copy);
        }
    }

    void leaveDisk(BlobCopy copy) {
        if (onDisk.remove(copy)) {
            copy.onDisk = false;
            diskBytes -= copy.size;
            effects.accept(new DeleteFile(copy.number));
        }
    }

    /** Serves whoever can be served, in order, and returns when time alone may next change anything. */
    long serve(long now) {
        long wake = NEVER;
        for (BlobCopy copy : List.copyOf(waiting.keySet())) {
            // Nobody may take the hole that a spill is opening; its end brings us back here.
            if (spills > 0) {
                return NEVER;
            }
            Wait wait = waiting.get(copy);
            if (wait != null && copy.step == Step.AWAITING_ROOM && !serve(copy, wait, now)) {
                wait.delayed = true;
                wake = Math.min(wake, Math.min(wait.deadlineMillis, pressure.nextChangeMillis(now)));
            }
        }
        return spills > 0 ? NEVER : wake;
    }

    private boolean serve(BlobCopy copy, Wait wait, long now) {
        long limit = now < growAgainMillis ? reservedBytes : limits.capacityBytes();
        boolean fitsArena = Extents.spanOf(copy.size) <= limit;
        boolean late = now >= wait.deadlineMillis;
        if (fitsArena && !late && awaitsWarmPages(copy, now)) {
            return false;
        }
        if (fitsArena && (extents.allocate(copy, limit) || allocateByEvicting(copy, limit))) {
            if (wait.delayed) {
                pressure.relieved(now);
            }
            outcomes.placed(copy);
            return true;
        }
        if (fitsArena) {
            press(now);
            if (!late && pressure.inGrace(now)) {
                return false;
            }
            if (!(late && wait.spilledFor) && spillFor(copy, limit, now)) {
                wait.spilledFor = true;
                return false;
            }
        }
        return placeInFile(copy, late, now);
    }

    private boolean placeInFile(BlobCopy copy, boolean late, long now) {
        if (copy.whole) {
            outcomes.placed(copy);
        } else if (now >= diskAgainMillis && copy.size <= diskRoom()) {
            enterDisk(copy);
            outcomes.placed(copy);
        } else if (late || (copy.size > limits.capacityBytes() && copy.size > limits.spillQuotaBytes())) {
            outcomes.refused(copy, explain(copy, now));
        } else {
            press(now);
            return false;
        }
        return true;
    }

    private boolean allocateByEvicting(BlobCopy copy, long limit) {
        if (!extents.hasCached()) {
            return false;
        }
        extents.victims(copy.size, limit, 0).ifPresent(victims -> {
            extents.passOver(victims);
            victims.forEach(outcomes::evicted);
        });
        return extents.allocate(copy, limit);
    }

    private boolean spillFor(BlobCopy copy, long limit, long now) {
        if (now < diskAgainMillis) {
            return false;
        }
        List<BlobCopy> victims = extents.victims(copy.size, limit, limits.spillQuotaBytes() - diskBytes)
                .or(() -> extents.victims(copy.size, limit, diskRoom()))
                .orElse(List.of());
        extents.passOver(victims);
        for (BlobCopy victim : victims) {
            if (victim.primary) {
                enterDisk(victim);
                victim.step = Step.SPILLING;
                spills++;
                effects.accept(new Spill(victim.number, new BlobLocation.Memory(victim.offset, victim.size)));
            }
        }
        return spills > 0;
    }

    /** Returns what is left of the quota, counting cached copies as gone. */
    private long diskRoom() {
        long cached = onDisk.stream()
                .filter(SpillPolicy::evictable)
                .mapToLong(copy -> copy.size)
                .sum();
        return limits.spillQuotaBytes() - diskBytes + cached;
    }

    private void enterDisk(BlobCopy copy) {
        while (diskBytes + copy.size > limits.spillQuotaBytes()) {
            outcomes.evicted(
                    onDisk.stream().filter(SpillPolicy::evictable).findFirst().orElseThrow());
        }
        onDisk.add(copy);
        copy.onDisk = true;
        diskBytes += copy.size;
    }

    private static boolean evictable(BlobCopy copy) {
        return !copy.primary && copy.movable();
    }

    /** A first touch of pages is ten times slower than reuse, and views that are garbage may be all that holds many. */
    private boolean awaitsWarmPages(BlobCopy copy, long now) {
        if (extents.freedBytes() < Math.max(copy.size, WORTH_A_COLLECTION_BYTES)
                || extents.fits(copy.size, reservedBytes)) {
            return false;
        }
        press(now);
        return pressure.inGrace(now);
    }

    private void press(long now) {
        if (pressure.press(now)) {
            List<JobId> jobs = jobsOf(Stream.concat(extents.copies().stream(), onDisk.stream()));
            if (!jobs.isEmpty()) {
                effects.accept(new Press(jobs));
            }
        }
    }

    private static List<JobId> jobsOf(Stream<BlobCopy> copies) {
        return copies.map(copy -> copy.blob.job()).distinct().toList();
    }

    private String explain(BlobCopy copy, long now) {
        return "has no room for " + SizeText.of(copy.size) + ". Memory holds " + SizeText.of(memoryBytes()) + " of "
                + SizeText.of(limits.capacityBytes()) + SizeText.breakdown(extents.copies())
                + (now < growAgainMillis ? ", and cannot grow: " + memoryFault : "")
                + ". Spill files hold " + SizeText.of(diskBytes) + " of a quota of "
                + SizeText.of(limits.spillQuotaBytes())
                + (now < diskAgainMillis ? ", and cannot be written: " + diskFault : "")
                + ". Release refs and views that are no longer needed, or raise --object-store-memory or the spill quota";
    }
}
