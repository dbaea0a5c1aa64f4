package dev.troupe.internal.wire;

import dev.troupe.Strategy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's supply and demand at one moment, which is all that the autoscaler decides from.
 *
 * @param number counts the snapshots of one ledger
 * @param clockMs on that ledger's monotonic clock
 * @param timeMs since the epoch
 * @param gone those of the nodes that the autoscaler has named that are known to be removed
 */
public record LoadSnapshot(
        LedgerId ledger,
        long number,
        long clockMs,
        long timeMs,
        List<Node> nodes,
        List<Waiting> waiting,
        List<WaitingGroup> groups,
        List<Amounts> floor,
        List<NodeId> gone)
        implements Message {
    /**
     * One node.
     *
     * @param available with what is lent
     * @param idleMs how long it has had no obligation; null if it has one
     * @param admitted false for a launched node that the autoscaler has yet to vouch for
     */
    public record Node(
            NodeSpec spec, Amounts available, @Nullable Long idleMs, boolean draining, boolean admitted) {}

    /** The owner is for people, as in "job 0123456789ab 'Main.java'". */
    public record Waiting(Shape shape, int count, String owner) {}

    /** A group's missing bundles, and the nodes that have its others. */
    public record WaitingGroup(
            String id, Strategy strategy, List<Amounts> bundles, List<NodeId> holders, String owner) {}

    @Override
    public int weight() {
        return Message.capped(256L * (1 + nodes.size() + waiting.size())
                + 32L * floor.size()
                + groups.stream()
                        .mapToLong(group -> 64 + 32L * group.bundles.size())
                        .sum());
    }
}
