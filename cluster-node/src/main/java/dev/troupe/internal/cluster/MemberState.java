package dev.troupe.internal.cluster;

import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.grpc.ProbeResult.Description;
import dev.troupe.internal.grpc.ProbeResult.Listed;
import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.wire.NodeId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where this member stands: which cluster it takes itself to be in, and whether it is in, up or out. */
final class MemberState implements MemberList.Observer {
    private final NodeId self;
    private final HostPort address;
    private final boolean head;
    private final MemberList memberList;
    private final Supplier<List<Listed>> gossiped;

    /** Completes when the cluster lists this member. */
    final CompletableFuture<Void> admitted = new CompletableFuture<>();

    final CompletableFuture<Void> up = new CompletableFuture<>();

    /** Completes when this member has been refused, expelled or closed. */
    final CompletableFuture<Void> out = new CompletableFuture<>();

    private volatile @Nullable ClusterIdentity lineage;
    private volatile int heads;

    MemberState(NodeId self, HostPort address, boolean head, MemberList memberList, Supplier<List<Listed>> gossiped) {
        this.gossiped = gossiped;
        this.self = self;
        this.address = address;
        this.head = head;
        this.memberList = memberList;
    }

    void belongTo(ClusterIdentity newLineage, int newHeads) {
        heads = newHeads;
        lineage = newLineage;
    }

    @Nullable
    ClusterIdentity lineage() {
        return lineage;
    }

    Description describe() {
        boolean in = admitted.isDone() && !out.isDone();
        List<Listed> members = in ? members() : List.of();
        return new Description(new Listed(self, address, head, in && up.isDone(), true), lineage, heads, members);
    }

    // A member that a head does not list takes itself for removed, and on a busy head the member list lags behind
    // gossip.
    private List<Listed> members() {
        Map<NodeId, Listed> members = new LinkedHashMap<>();
        memberList.peers().forEach(peer -> members.put(peer.node(), peer.listed()));
        gossiped.get().forEach(member -> members.putIfAbsent(member.node(), member));
        return List.copyOf(members.values());
    }

    @Override
    public void changed(@Nullable Peer before, @Nullable Peer after) {
        if (after != null && after.node().equals(self)) {
            admitted.complete(null);
            if (after.up()) {
                up.complete(null);
            }
        }
    }
}
