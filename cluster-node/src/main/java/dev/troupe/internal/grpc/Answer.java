package dev.troupe.internal.grpc;

import dev.troupe.internal.journal.Lineage;
import dev.troupe.internal.wire.NodeId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What came of asking a node about itself. */
public sealed interface Answer {
    /**
     * A node's account of itself.
     *
     * @param lineage null until the node knows its cluster
     * @param heads how many heads the cluster is meant to have
     * @param members all that are not down; empty unless this node is one of them
     */
    record Description(Listed self, @Nullable Lineage lineage, int heads, List<Listed> members) implements Answer {
        public boolean joined() {
            return !members.isEmpty();
        }
    }

    record Listed(NodeId node, HostPort address, boolean head, boolean up, boolean reachable) {}

    record OtherVersion(int version) implements Answer {}

    /** It has other credentials. */
    record Stranger() implements Answer {}

    /** Nothing listens there, or something that is not a node. */
    record Absent() implements Answer {}

    /** There may be a node, but it did not answer in time. */
    record Silent() implements Answer {}

    /** It did not answer in time, but its ports accept connections, so its process is there. */
    record Busy() implements Answer {}
}
