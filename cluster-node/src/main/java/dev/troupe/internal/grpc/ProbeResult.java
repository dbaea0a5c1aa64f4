package dev.troupe.internal.grpc;

import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.wire.NodeId;
import java.util.List;
import org.jspecify.annotations.Nullable;

public sealed interface ProbeResult {
    /**
     * A node's account of itself.
     *
     * @param lineage null until the node knows its cluster
     * @param heads how many heads the cluster is meant to have
     * @param members all that are not down; empty unless this node is one of them
     */
    record Description(Listed self, @Nullable ClusterIdentity lineage, int heads, List<Listed> members)
            implements ProbeResult {
        public boolean joined() {
            return !members.isEmpty();
        }
    }

    record Listed(NodeId node, HostPort address, boolean head, boolean up, boolean reachable) {}

    record OtherVersion(int version) implements ProbeResult {}

    /** It has other credentials. */
    record Stranger() implements ProbeResult {}

    /** Nothing listens there, or something that is not a node. */
    record Absent() implements ProbeResult {}

    /** There may be a node, but it did not answer in time. */
    record Silent() implements ProbeResult {}

    /** It did not answer in time, but its ports accept connections, so its process is there. */
    record Busy() implements ProbeResult {}
}
