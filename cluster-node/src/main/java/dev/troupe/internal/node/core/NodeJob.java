package dev.troupe.internal.node.core;

import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

final class NodeJob {
    final JobId id;
    DriverRoute route;

    /** Null until the job has said what its code is. */
    ToNode.@Nullable Introduce introduction;

    /** Null until the code is here. */
    @Nullable
    List<String> classPath;

    /** The last link of its driver that has closed here; null if none has. */
    ToLedger.@Nullable Detached detached;

    boolean fetching;
    int fetchesFailed;

    long fetchAtMs;

    NodeJob(JobId id, DriverRoute route) {
        this.id = id;
        this.route = route;
    }

    boolean isAttachedTo(NodeId node) {
        return route.node().equals(node)
                && (detached == null || !detached.route().equals(route));
    }

    /** Returns whether this node runs the job itself, for a detached actor. */
    boolean isHostedOn(NodeId node) {
        return isAttachedTo(node) && route.attachment() == 0;
    }
}
