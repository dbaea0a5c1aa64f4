package dev.troupe.internal.store.core;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

final class Extents {
    private static final int ALIGNMENT_BYTES = 64;

    private final NavigableMap<Long, BlobCopy> used = new TreeMap<>();
    private final NavigableMap<Long, Long> holeEndByStart = new TreeMap<>();
    private final Set<BlobCopy> arrivedAsCache = new LinkedHashSet<>();
    private final Set<BlobCopy> freed = new LinkedHashSet<>();
    private long usedBytes;
    private long freedBytes;

    /** Where the search for victims goes on, so that the oldest tend to go first. */
    private long hand;

    Extents(long capacityBytes) {
        holeEndByStart.put(0L, capacityBytes);
    }

    static long spanOf(long size) {
        return Math.max(1, Math.ceilDiv(size, ALIGNMENT_BYTES)) * ALIGNMENT_BYTES;
    }

    long usedBytes() {
        return usedBytes;
    }

    Collection<BlobCopy> copies() {
        return used.values();
    }

    /** Returns the bytes of freed blobs that are still held. */
    long freedBytes() {
        return freedBytes;
    }

    void freed(BlobCopy copy) {
        if (copy.inMemory() && freed.add(copy)) {
            freedBytes += copy.size;
        }
    }

    /** Saves a search of the whole arena for each write while the store spills steadily. */
    boolean hasCached() {
        return arrivedAsCache.stream().anyMatch(copy -> !copy.primary && copy.movable());
    }

    boolean fits(long size, long limit) {
        return lowestHole(spanOf(size), limit).isPresent();
    }

    /** Gives the copy the lowest hole that fits below the limit: low pages have been used before, and are warm. */
    boolean allocate(BlobCopy copy, long limit) {
        long span = spanOf(copy.size);
        Optional<Long> fitting = lowestHole(span, limit);
        if (fitting.isEmpty()) {
            return false;
        }
        long start = fitting.get();
        long end = requireNonNull(holeEndByStart.remove(start));
        if (start + span < end) {
            holeEndByStart.put(start + span, end);
        }
        copy.offset = start;
        used.put(start, copy);
        usedBytes += copy.size;
        if (!copy.primary) {
            arrivedAsCache.add(copy);
        }
        return true;
    }

    void release(BlobCopy copy) {
        long start = copy.offset;
        long end = start + spanOf(copy.size);
        used.remove(start);
        usedBytes -= copy.size;
        arrivedAsCache.remove(copy);
        freedBytes -= freed.remove(copy) ? copy.size : 0;
        copy.offset = BlobCopy.NOWHERE;
        Long endOfNext = holeEndByStart.remove(end);
        Map.Entry<Long, Long> before = holeEndByStart.lowerEntry(start);
        holeEndByStart.put(
                before != null && before.getValue() == start ? before.getKey() : start,
                endOfNext != null ? endOfNext : end);
    }

    /** Finds neighbours whose going leaves a hole for {@code size}, with at most {@code spillBytes} of primaries. */
    Optional<List<BlobCopy>> victims(long size, long limit, long spillBytes) {
        return victimsFrom(hand, spanOf(size), limit, spillBytes)
                .or(() -> victimsFrom(0, spanOf(size), limit, spillBytes));
    }

    void passOver(List<BlobCopy> victims) {
        victims.forEach(victim -> hand = victim.offset + spanOf(victim.size));
    }

    private Optional<Long> lowestHole(long span, long limit) {
        return holeEndByStart.entrySet().stream()
                .filter(hole -> hole.getKey() + span <= Math.min(hole.getValue(), limit))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    private Optional<List<BlobCopy>> victimsFrom(long from, long span, long limit, long spillBytes) {
        Map.Entry<Long, BlobCopy> before = used.lowerEntry(from);
        long start = before == null ? 0 : endOf(before.getValue());
        Deque<BlobCopy> window = new ArrayDeque<>();
        long toSpill = 0;
        for (BlobCopy copy : used.tailMap(from).values()) {
            if (start + span <= copy.offset || start + span > limit) {
                break;
            }
            window.add(copy);
            toSpill += spillCost(copy);
            while (!window.isEmpty() && (!copy.movable() || toSpill > spillBytes)) {
                BlobCopy first = window.remove();
                toSpill -= spillCost(first);
                start = endOf(first);
            }
        }
        return start + span <= limit ? Optional.of(List.copyOf(window)) : Optional.empty();
    }

    private static long spillCost(BlobCopy copy) {
        return copy.primary ? Math.max(1, copy.size) : 0;
    }

    private static long endOf(BlobCopy copy) {
        return copy.offset + spanOf(copy.size);
    }
}
