package dev.troupe.internal.store;

import dev.troupe.internal.blob.ArenaHeader;
import dev.troupe.internal.store.core.BlobLocation;
import dev.troupe.internal.wire.StoreMessage.InArena;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the slots of the {@link ArenaHeader}, and keeps the tickets of processes that still touch the arena after
 * their link has closed. Such a process can tell us nothing, so we look, less and less often, for as long as there is one.
 */
final class ArenaSlots {
    private static final long FIRST_PAUSE_MILLIS = 5;
    private static final long LONGEST_PAUSE_MILLIS = 2000;

    private record Offer(long stamp, long end) {}

    private record Straggler(long ticket, InArena access, long pid) {}

    private final ArenaFile arena;
    private final StoreMailbox mailbox;
    private final StoreThreads threads;
    private final Deque<Integer> vacant = new ArrayDeque<>();
    private final List<Straggler> stragglers = new ArrayList<>();
    private final Map<Integer, Offer> offers = new HashMap<>();
    private int neverUsed;
    private long pauseMillis;
    private boolean watching;
    private boolean closed;

    ArenaSlots(ArenaFile arena, StoreMailbox mailbox, StoreThreads threads) {
        this.arena = arena;
        this.mailbox = mailbox;
        this.threads = threads;
    }

    /** Returns null if every slot is taken. */
    synchronized @Nullable InArena offer(long ticket, BlobLocation.Memory location) {
        if (closed || (vacant.isEmpty() && neverUsed == ArenaHeader.SLOTS)) {
            return null;
        }
        int slot = vacant.isEmpty() ? neverUsed++ : vacant.pop();
        arena.header().offer(slot, ticket);
        offers.put(slot, new Offer(ticket, location.offset() + location.size()));
        return arena.access(location, slot, ticket);
    }

    /** Takes the slot back, unless its process has claimed it. */
    synchronized boolean withdraw(InArena access) {
        if (!closed && !arena.header().withdraw(access.slot(), access.stamp())) {
            return false;
        }
        vacate(access.slot());
        return true;
    }

    /** Releases the ticket as soon as the process has let go of the pages, or has died. */
    synchronized void releaseWhenSafe(long ticket, InArena access, long pid) {
        if (withdraw(access)) {
            mailbox.release(ticket);
            return;
        }
        stragglers.add(new Straggler(ticket, access, pid));
        pauseMillis = FIRST_PAUSE_MILLIS;
        watching = watching || threads.start(this::watch);
        notifyAll();
    }

    /** Withdraws every offer, and returns where the last pages end that a process has claimed. */
    synchronized long close() {
        closed = true;
        long end = 0;
        for (Map.Entry<Integer, Offer> offer : offers.entrySet()) {
            if (!arena.header().withdraw(offer.getKey(), offer.getValue().stamp)) {
                end = Math.max(end, offer.getValue().end);
            }
        }
        return end;
    }

    private void vacate(int slot) {
        offers.remove(slot);
        vacant.push(slot);
    }

    private synchronized void watch() {
        try {
            while (!stragglers.isEmpty()) {
                wait(pauseMillis);
                pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
                Map<Long, Boolean> alive = new HashMap<>();
                stragglers.removeIf(straggler -> releaseIfGone(straggler, alive));
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        } finally {
            watching = false;
        }
    }

    private boolean releaseIfGone(Straggler straggler, Map<Long, Boolean> alive) {
        if (!withdraw(straggler.access)) {
            if (alive.computeIfAbsent(
                    straggler.pid, pid -> ProcessHandle.of(pid).isPresent())) {
                return false;
            }
            vacate(straggler.access.slot());
        }
        mailbox.release(straggler.ticket);
        return true;
    }
}
