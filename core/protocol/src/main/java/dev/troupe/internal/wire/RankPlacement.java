package dev.troupe.internal.wire;

import dev.troupe.Strategy;
import java.util.List;

/**
 * What a launch reserves for its ranks, as one placement group. With no bundles there is no group.
 *
 * @param places where each bundle may lie; empty if anywhere
 * @param slots one for each rank
 */
public record RankPlacement(List<Amounts> bundles, List<Constraints> places, Strategy strategy, List<RankSlot> slots) {
    public static final int NO_BUNDLE = -1;

    /** What one rank's Process actor leases, and in which bundle. The constraints count only if it has none. */
    public record RankSlot(int bundle, Amounts resources, Constraints constraints) {}
}
