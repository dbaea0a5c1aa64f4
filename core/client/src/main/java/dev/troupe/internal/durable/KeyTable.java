package dev.troupe.internal.durable;

import dev.troupe.internal.results.ResultKey;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/** A hash table from keys to two numbers. It may have an entry for each task of a job, so it is kept off the heap. One thread at a time uses it. */
public final class KeyTable implements AutoCloseable {
    private static final int LONGS = 4;

    /** Added to a key's first half, so that no key of ours is all zeros, which marks a free place. */
    private static final long BIAS = 0x9E3779B97F4A7C15L;

    private Arena arena = Arena.ofShared();
    private long places = 1 << 10;
    private MemorySegment table = arena.allocate(ValueLayout.JAVA_LONG, LONGS * places);
    private long size;

    public @Nullable ResultKey get(ResultKey key) {
        long at = size == 0 ? -1 : find(key.high() + BIAS, key.low());
        return at < 0 || isFree(at) ? null : new ResultKey(read(at + 2), read(at + 3));
    }

    /** Returns the value that the key had. Later entries move up, so that no search stops at the gap. */
    public @Nullable ResultKey remove(ResultKey key) {
        long gap = find(key.high() + BIAS, key.low());
        if (isFree(gap)) {
            return null;
        }
        ResultKey value = new ResultKey(read(gap + 2), read(gap + 3));
        long mask = LONGS * places - 1;
        for (long at = (gap + LONGS) & mask; !isFree(at); at = (at + LONGS) & mask) {
            if (((at - LONGS * homeOf(read(at), read(at + 1))) & mask) >= ((at - gap) & mask)) {
                MemorySegment.copy(table, at * Long.BYTES, table, gap * Long.BYTES, LONGS * Long.BYTES);
                gap = at;
            }
        }
        table.asSlice(gap * Long.BYTES, LONGS * Long.BYTES).fill((byte) 0);
        size--;
        return value;
    }

    public void put(ResultKey key, ResultKey value) {
        if (4 * size >= 3 * places) {
            grow();
        }
        put(key.high() + BIAS, key.low(), value.high(), value.low());
    }

    private void put(long high, long low, long first, long second) {
        long at = find(high, low);
        size += isFree(at) ? 1 : 0;
        table.setAtIndex(ValueLayout.JAVA_LONG, at, high);
        table.setAtIndex(ValueLayout.JAVA_LONG, at + 1, low);
        table.setAtIndex(ValueLayout.JAVA_LONG, at + 2, first);
        table.setAtIndex(ValueLayout.JAVA_LONG, at + 3, second);
    }

    private long homeOf(long high, long low) {
        long mixed = (high * BIAS + low) * 0xBF58476D1CE4E5B9L;
        return (mixed ^ (mixed >>> 32)) & (places - 1);
    }

    private long find(long high, long low) {
        for (long place = homeOf(high, low); ; place = (place + 1) & (places - 1)) {
            long at = LONGS * place;
            if (isFree(at) || (read(at) == high && read(at + 1) == low)) {
                return at;
            }
        }
    }

    private boolean isFree(long at) {
        return (read(at) | read(at + 1)) == 0;
    }

    private long read(long index) {
        return table.getAtIndex(ValueLayout.JAVA_LONG, index);
    }

    @SuppressWarnings("MustBeClosedChecker") // Closed by the next growth, or with the table.
    private void grow() {
        try (Arena _ = arena) {
            long[] entry = new long[LONGS];
            MemorySegment old = table;
            arena = Arena.ofShared();
            places *= 2;
            table = arena.allocate(ValueLayout.JAVA_LONG, LONGS * places);
            size = 0;
            for (long at = 0; at < old.byteSize(); at += LONGS * Long.BYTES) {
                MemorySegment.copy(old, ValueLayout.JAVA_LONG, at, entry, 0, LONGS);
                if ((entry[0] | entry[1]) != 0) {
                    put(entry[0], entry[1], entry[2], entry[3]);
                }
            }
        }
    }

    @Override
    public void close() {
        arena.close();
    }
}
