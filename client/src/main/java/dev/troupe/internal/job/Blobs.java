package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.WorkerId;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where the job's large values are. Each has one pinned primary copy; the others may be evicted. */
final class Blobs {
    private final Job job;
    private final Map<BlobId, Copies> table = new LinkedHashMap<>();

    private static final class Copies {
        /** The primary comes first. */
        final SequencedSet<NodeId> nodes = new LinkedHashSet<>();

        /** Null until a payload names the blob. */
        @Nullable
        Entry entry;
    }

    Blobs(Job job) {
        this.job = job;
    }

    Set<BlobId> all() {
        return table.keySet();
    }

    void writing(BlobId blob, NodeId node) {
        if (job.peers.meet(node)) {
            table.computeIfAbsent(blob, _ -> new Copies()).nodes.add(node);
        }
    }

    /** Returns false if the blob is lost already. */
    boolean claim(BlobId blob, Entry entry) {
        Copies copies = table.get(blob);
        if (copies != null) {
            copies.entry = entry;
        }
        return copies != null;
    }

    /** Frees the blob of an outcome that will not be published. */
    void discard(Outcome outcome) {
        if (outcome instanceof Payload.Stored stored) {
            free(stored.blob());
        }
    }

    void free(BlobId blob) {
        Copies copies = table.remove(blob);
        if (copies != null) {
            copies.nodes.forEach(node -> job.endpoint.send(node, new ToNode.Free(blob)));
        }
    }

    Payload.Stored located(Payload.Stored stored) {
        return new Payload.Stored(stored.blob(), stored.size(), stored.refs(), List.copyOf(nodesOf(stored.blob())));
    }

    Set<NodeId> nodesOf(BlobId blob) {
        Copies copies = table.get(blob);
        return copies == null ? Set.of() : copies.nodes;
    }

    void copied(BlobId blob, NodeId node) {
        Copies copies = table.get(blob);
        if (copies == null) {
            job.endpoint.send(node, new ToNode.Free(blob));
        } else {
            copies.nodes.add(node);
        }
    }

    void dropped(BlobId blob, NodeId node, String how) {
        Copies copies = table.get(blob);
        if (copies == null || !copies.nodes.contains(node)) {
            return;
        }
        boolean primary = copies.nodes.getFirst().equals(node);
        copies.nodes.remove(node);
        if (copies.nodes.isEmpty()) {
            table.remove(blob);
            if (copies.entry != null) {
                job.lineage.lost(copies.entry, "its only copy was on node " + job.peers.nameOf(node) + ", " + how);
            }
        } else if (primary) {
            job.endpoint.send(copies.nodes.getFirst(), new ToNode.Promote(blob));
        }
    }

    /** Returns a blob's size, or zero if it is freed or no payload has named it yet. */
    long sizeOf(BlobId blob) {
        Copies copies = table.get(blob);
        return copies != null && copies.entry != null && copies.entry.outcome instanceof Payload.Stored stored
                ? stored.size()
                : 0;
    }

    List<BlobId> on(NodeId node) {
        return table.entrySet().stream()
                .filter(each -> each.getValue().nodes.contains(node))
                .map(Map.Entry::getKey)
                .toList();
    }

    boolean isPrimary(BlobId blob, NodeId node) {
        return nodesOf(blob).iterator().next().equals(node);
    }

    /** Frees one copy that is not the primary. */
    void freeCopy(BlobId blob, NodeId node) {
        requireNonNull(table.get(blob)).nodes.remove(node);
        job.endpoint.send(node, new ToNode.Free(blob));
    }

    /** A node has pinned a copy, which is the primary from now on. */
    void replacePrimary(BlobId blob, NodeId node) {
        Copies copies = table.get(blob);
        if (copies != null && !isPrimary(blob, node)) {
            NodeId former = copies.nodes.getFirst();
            copies.nodes.addFirst(node);
            freeCopy(blob, former);
        }
    }

    void nodeGone(NodeId node) {
        List.copyOf(table.keySet()).forEach(blob -> dropped(blob, node, "which was lost"));
    }

    void writerLost(WorkerId writer) {
        List<BlobId> unclaimed = table.entrySet().stream()
                .filter(each ->
                        each.getValue().entry == null && each.getKey().writer().equals(writer))
                .map(Map.Entry::getKey)
                .toList();
        unclaimed.forEach(this::free);
    }
}
