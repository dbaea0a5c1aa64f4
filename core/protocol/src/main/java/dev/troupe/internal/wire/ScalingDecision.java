package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;

/**
 * What the autoscaler wants of the ledger. It is sent again and again.
 *
 * @param snapshot the number of the {@link LoadSnapshot} that it follows from, under the ledger of the given epoch
 * @param kept why each idle node stays
 * @param joined the launched nodes that it vouches for: they may be given work, and it must hear of their removal
 * @param wantsSnapshot whether time has passed, so that a new snapshot is due though nothing has changed
 */
public record ScalingDecision(
        long epoch,
        long snapshot,
        List<Retirement> retire,
        Map<NodeId, String> kept,
        List<NodeId> joined,

        List<ClusterEvent> events,
        boolean wantsSnapshot)
        implements Message {
    public record Retirement(NodeId node, Drain drain) {}

    @Override
    public int weight() {
        return 128 * (1 + retire.size() + kept.size() + events.size()) + 16 * joined.size();
    }
}
