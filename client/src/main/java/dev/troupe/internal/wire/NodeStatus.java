package dev.troupe.internal.wire;

import java.util.List;

/** A node as the ledger sees it. */
public record NodeStatus(NodeSpec spec, boolean reachable, Amounts available, List<Obligation> obligations) {
    /** A reason why a node may not be removed. */
    public record Obligation(Kind kind, JobId job) {}

    public enum Kind {
        RUNNING_TASK,
        BLOCKED_TASK,
        ACTOR,
        BUNDLE,
        DRIVER
    }

    static int weightOf(List<NodeStatus> nodes) {
        return Message.capped(nodes.stream()
                .mapToLong(node -> 512 + 16L * node.obligations.size())
                .sum());
    }
}
