package dev.troupe;

import java.util.Optional;

/** One part of a {@link PlacementGroup}, on one node. Tasks may capture it. */
public interface Bundle {
    /** Returns the node that holds the bundle now, or nothing while it is not reserved. */
    Optional<NodeInfo> node();
}
