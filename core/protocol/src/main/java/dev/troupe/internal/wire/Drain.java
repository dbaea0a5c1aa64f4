package dev.troupe.internal.wire;

/**
 * Why and how a node is removed.
 *
 * @param graceMs how long running work may go on, where there is a deadline
 */
public record Drain(Mode mode, long graceMs, String reason) {
    /** From the gentlest to the firmest. A firmer drain replaces one that is under way. */
    public enum Mode {
        /** The node refuses if it has any obligation. */
        IF_IDLE,
        /** It takes nothing new, and goes once its obligations have ended by themselves. */
        WHEN_FREE,
        /** Actors and bundles are moved, and what still runs at the deadline is stopped. */
        BY_DEADLINE,
        /** Likewise, and it cannot refuse, as its machine is going anyway. */
        NOTICE
    }

    public boolean hasDeadline() {
        return mode == Mode.BY_DEADLINE || mode == Mode.NOTICE;
    }

    /** Returns whether a node that still has obligations takes this work, for which they may be waiting. */
    public boolean stillTakes(Constraints work) {
        return mode == Mode.WHEN_FREE && (work.bundle() != null || work.node() != null);
    }
}
