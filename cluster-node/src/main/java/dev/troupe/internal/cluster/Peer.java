package dev.troupe.internal.cluster;

import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.grpc.ProbeResult.Listed;
import dev.troupe.internal.wire.NodeId;

/**
 * A member that is not down, as this one sees it.
 *
 * @param seniority lower for a member that came up earlier
 * @param inbox where its frames go
 */
record Peer(
        NodeId node,
        HostPort address,
        boolean head,
        boolean up,
        boolean reachable,
        int seniority,
        org.apache.pekko.actor.ActorRef inbox) {
    Peer reachable(boolean now) {
        return new Peer(node, address, head, up, now, seniority, inbox);
    }

    Listed listed() {
        return new Listed(node, address, head, up, reachable);
    }
}
