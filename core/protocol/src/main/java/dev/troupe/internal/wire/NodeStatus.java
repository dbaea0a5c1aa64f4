package dev.troupe.internal.wire;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A node as the ledger sees it. The CPUs that blocked work has lent count as available until they are borrowed. */
public record NodeStatus(
        NodeSpec spec,
        boolean reachable,
        boolean draining,
        Amounts available,
        long lentCpus,
        List<Obligation> obligations) {
    /** A reason why a node may not be removed. */
    public record Obligation(Kind kind, @Nullable JobId job) {}

    public enum Kind {
        RUNNING_TASK,
        BLOCKED_TASK,
        ACTOR,
        BUNDLE,
        PROCESS,
        DRIVER,
        TRANSFER;

        public String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    static int weightOf(List<NodeStatus> nodes) {
        return Message.capped(nodes.stream()
                .mapToLong(node -> 512 + 16L * node.obligations.size())
                .sum());
    }
}
