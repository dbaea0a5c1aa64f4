package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.NodeId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Nodes that someone has named and that this ledger has not heard of. Their coming up may simply not have reached it. */
final class UnknownNodes {
    static final long PATIENCE_MS = 10_000;

    private final Ledger ledger;
    private final Map<NodeId, Long> untilMs = new LinkedHashMap<>();

    UnknownNodes(Ledger ledger) {
        this.ledger = ledger;
    }

    void suspect(NodeId node) {
        if (!ledger.members.contains(node) && !ledger.endpoint.isGone(node)) {
            untilMs.putIfAbsent(node, ledger.nowMs + PATIENCE_MS);
        }
    }

    void clear(NodeId node) {
        untilMs.remove(node);
    }

    /** Returns the nodes that must have been removed before this ledger began. */
    List<NodeId> expired() {
        return untilMs.isEmpty() || !ledger.members.allHaveReported()
                ? List.of()
                : untilMs.entrySet().stream()
                        .filter(each -> ledger.nowMs >= each.getValue())
                        .map(Map.Entry::getKey)
                        .toList();
    }

    boolean busy() {
        return !untilMs.isEmpty();
    }
}
