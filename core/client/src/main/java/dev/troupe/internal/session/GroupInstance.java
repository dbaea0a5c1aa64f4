package dev.troupe.internal.session;

import dev.troupe.Bundle;
import dev.troupe.NodeInfo;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.RefId;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

final class GroupInstance implements PlacementGroup, Handle {
    final GroupAddress address;
    final int size;
    private final Session session;

    GroupInstance(Session session, GroupAddress address, int size) {
        this.session = session;
        this.address = address;
        this.size = size;
    }

    /** A handle to one bundle. */
    record Part(GroupInstance group, int index) implements Bundle, Handle {
        BundleId id() {
            return new BundleId(group.address, index);
        }

        @Override
        public Optional<NodeInfo> node() {
            return SessionCluster.nodes(group.session, new Query.Where(id())).stream()
                    .findFirst();
        }

        @Override
        public String toString() {
            return id().toString();
        }
    }

    @Override
    public String id() {
        return address.id().toString();
    }

    @Override
    public Ref<Void> ready() {
        return session.starting(() -> {
            RefId id = session.mintId(1);
            session.send(new FromProcess.AwaitGroup(id, address));
            return session.refs.mint(id, true);
        });
    }

    @Override
    public Bundle bundle(int index) {
        if (index < 0 || index >= size) {
            throw new IndexOutOfBoundsException(
                    "group " + address + " has bundles 0 to " + (size - 1) + ", so there is no bundle " + index);
        }
        return new Part(this, index);
    }

    @Override
    public void close() {
        CompletableFuture<JobReply> reply = session.compute(() -> session.pose(new JobRequest.CloseGroup(address)));
        // Its name must be free when we return. One that has none is closed before its job ends, even if that is next.
        if (address.name() != null && !session.hasEnded()) {
            session.answerTo(reply);
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GroupInstance that && address.equals(that.address);
    }

    @Override
    public int hashCode() {
        return address.hashCode();
    }

    @Override
    public String toString() {
        return "PlacementGroup[" + address + "]";
    }
}
