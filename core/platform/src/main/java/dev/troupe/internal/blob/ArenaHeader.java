package dev.troupe.internal.blob;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * The start of a node's arena: a token that identifies it, and a slot for each grant of its pages.
 *
 * <p>A process can outlive its link and still be copying into pages, or showing them to a user. The slots let the two
 * sides agree, with no link, on when those pages may be used again. The node offers a stamp; the process claims it
 * before it touches the pages and clears it afterwards; the node can withdraw only an offer that is not claimed.
 */
public final class ArenaHeader {
    public static final int BYTES = 256 * 1024;

    /** Also bounds a process's mappings, at half of what Linux allows by default. */
    public static final int SLOTS = BYTES / Long.BYTES - 1;

    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();
    private static final long CLEAR = 0;

    private final MemorySegment arena;

    public ArenaHeader(MemorySegment arena) {
        this.arena = arena;
    }

    /** Offers pages under a positive stamp that is never used again. */
    public void offer(int slot, long stamp) {
        WORD.setVolatile(arena, offsetOf(slot), stamp);
    }

    /** Returns true if the process is not touching the pages and never will. */
    public boolean withdraw(int slot, long stamp) {
        return (long) WORD.compareAndExchange(arena, offsetOf(slot), stamp, CLEAR) != -stamp;
    }

    boolean claim(int slot, long stamp) {
        return (boolean) WORD.compareAndSet(arena, offsetOf(slot), stamp, -stamp);
    }

    void clear(int slot, long stamp) {
        var _ = (long) WORD.compareAndExchange(arena, offsetOf(slot), -stamp, CLEAR);
    }

    private static long offsetOf(int slot) {
        return (slot + 1L) * Long.BYTES;
    }
}
