package dev.troupe.internal.wire;

/** One life of the ledger, on one head. A higher epoch replaces a lower one. */
public record LedgerId(long epoch, NodeId node) implements Address {
    /** Stands for whichever ledger there is. Records, which keep no channel, write to it. */
    public static final LedgerId CURRENT = new LedgerId(0, new NodeId(0));
}
