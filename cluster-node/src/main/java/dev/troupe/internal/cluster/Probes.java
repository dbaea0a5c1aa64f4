package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.core.Starvation;
import dev.troupe.internal.wire.NodeId;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * Finds the members whose messages do not arrive. Heartbeats cannot, as they have a connection of their own. It counts
 * unanswered probes and not time, so a pause of this process counts against nobody. A new head starts from nothing.
 */
final class Probes {
    static final int MISSES_UNTIL_UNHEARD = 8;
    static final int MISSES_UNTIL_GIVEN_UP = 30;

    /** Timers are rounded up, so even an idle member is a little late. */
    private static final double NEGLIGIBLE_SLOWDOWN = 1.05;

    /** Artery's connections between two members, but for that of the heartbeats. */
    enum Lane {
        /** Gossip, and sharding with the frames for records. */
        ORDINARY,
        FRAMES
    }

    /**
     * What a round has shown.
     *
     * @param slowdown this member's {@link Starvation}
     * @param slowdowns what each of the others last said of its own
     * @param unheard those that get no new work
     * @param givenUp those of them that have been so for too long to wait
     */
    record Health(double slowdown, Map<NodeId, Double> slowdowns, Set<NodeId> unheard, Set<NodeId> givenUp) {
        /** Returns whether it says only what a member assumes until it is told otherwise. */
        boolean isFine() {
            return slowdown < NEGLIGIBLE_SLOWDOWN
                    && unheard.isEmpty()
                    && slowdowns.values().stream().allMatch(each -> each < NEGLIGIBLE_SLOWDOWN);
        }
    }

    private final Map<NodeId, Map<Lane, Integer>> misses = new LinkedHashMap<>();
    private final Map<NodeId, Double> slowdowns = new LinkedHashMap<>();
    private boolean wasFine;

    /** Takes each round's health in turn, and returns whether others need it: always, unless all stays fine. */
    boolean isNews(Health health) {
        boolean news = !wasFine || !health.isFine();
        wasFine = health.isFine();
        return news;
    }

    void answered(NodeId node, Lane lane, double slowdown) {
        Map<Lane, Integer> lanes = misses.get(node);
        if (lanes != null) {
            lanes.remove(lane);
            slowdowns.put(node, slowdown);
        }
    }

    /** Judges the earlier rounds, and notes that these members are being probed again on every lane. */
    Health round(Collection<NodeId> members, double ownSlowdown) {
        misses.keySet().retainAll(new LinkedHashSet<>(members));
        slowdowns.keySet().retainAll(misses.keySet());
        Set<NodeId> unheard = new LinkedHashSet<>();
        Set<NodeId> givenUp = new LinkedHashSet<>();
        for (NodeId node : members) {
            Map<Lane, Integer> lanes = misses.computeIfAbsent(node, _ -> new EnumMap<>(Lane.class));
            double slowdown = Math.max(ownSlowdown, slowdowns.getOrDefault(node, 1.0));
            for (Lane lane : Lane.values()) {
                int missed = lanes.getOrDefault(lane, 0);
                if (missed >= MISSES_UNTIL_UNHEARD * slowdown) {
                    unheard.add(node);
                }
                if (missed >= MISSES_UNTIL_GIVEN_UP * slowdown) {
                    givenUp.add(node);
                }
                lanes.put(lane, missed + 1);
            }
        }
        return new Health(ownSlowdown, new LinkedHashMap<>(slowdowns), unheard, givenUp);
    }
}
