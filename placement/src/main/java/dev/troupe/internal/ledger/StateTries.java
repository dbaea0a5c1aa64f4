package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.NodeId;
import java.util.LinkedHashSet;
import java.util.Set;

/** The nodes on which a detached actor has been started from one state. Once they come round again, each round waits longer. */
final class StateTries {
    private static final long FIRST_REST_MS = 1000;
    private static final long LONGEST_REST_MS = 16_000;

    private final Set<NodeId> nodes = new LinkedHashSet<>();
    private long restMs = FIRST_REST_MS;
    private long restUntilMs = Long.MIN_VALUE;

    /** Returns those of this round. */
    Set<NodeId> nodes() {
        return nodes;
    }

    void add(NodeId node, long nowMs) {
        if (!nodes.add(node)) {
            nodes.retainAll(Set.of(node));
            restUntilMs = nowMs + restMs;
            restMs = Math.min(2 * restMs, LONGEST_REST_MS);
        }
    }

    boolean isResting(long nowMs) {
        return nowMs < restUntilMs;
    }
}
