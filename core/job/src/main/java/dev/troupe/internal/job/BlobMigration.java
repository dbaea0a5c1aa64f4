package dev.troupe.internal.job;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Moves the job's primary copies off nodes that are about to leave. A copy goes only when another node has it pinned. */
final class BlobMigration {
    private static final int AT_ONCE = 8;

    /** How long a node whose deadline has passed waits for a driver to move, as that may go on writing to it. */
    private static final long DRIVER_PATIENCE_MS = 5000;

    private final EventLoop loop;
    private final Endpoint endpoint;
    private final JobPeers peers;
    private final BlobLocations blobs;
    private final ActorRegistration registration;
    private final Map<NodeId, Migration> open = new LinkedHashMap<>();

    private static final class Migration {
        final ToJob.HandOver order;
        final long beganMs;

        /** Which recipient each blob is on its way to. */
        final Map<BlobId, NodeId> moving = new LinkedHashMap<>();

        final Set<NodeId> refused = new HashSet<>();
        String lastRefusal = "no other node can take its objects";

        Migration(ToJob.HandOver order, long nowMs) {
            this.order = order;
            beganMs = nowMs;
        }
    }

    BlobMigration(
            EventLoop loop, Endpoint endpoint, JobPeers peers, BlobLocations blobs, ActorRegistration registration) {
        this.loop = loop;
        this.endpoint = endpoint;
        this.peers = peers;
        this.blobs = blobs;
        this.registration = registration;
    }

    void begin(NodeId node, ToJob.HandOver order) {
        open.put(node, new Migration(order, loop.nowMs));
    }

    void cancel(NodeId node) {
        open.remove(node);
    }

    void adopted(NodeId by, ToJob.Adopted answer) {
        if (answer.refusal() == null) {
            blobs.copied(answer.blob(), by);
        }
        for (Migration migration : open.values()) {
            // An answer from an earlier round must not replace the primary, as its copy may have been freed since.
            boolean awaited = migration.moving.remove(answer.blob(), by) && blobs.sizeOf(answer.blob()) > 0;
            if (awaited && answer.refusal() == null) {
                blobs.replacePrimary(answer.blob(), by);
            } else if (awaited) {
                migration.refused.add(by);
                migration.lastRefusal = "node " + peers.nameOf(by) + " cannot take its objects: " + answer.refusal();
            }
        }
    }

    void nodeGone(NodeId node) {
        open.remove(node);
        open.values().forEach(migration -> migration.moving.values().removeIf(node::equals));
    }

    void flush() {
        if (!open.isEmpty()) {
            open.entrySet().removeIf(each -> advance(each.getKey(), each.getValue()));
        }
    }

    /** Returns whether the node has had its answer. */
    private boolean advance(NodeId node, Migration migration) {
        if (registration.isHandingOver() && blobs.on(node).stream().anyMatch(blob -> blobs.isPrimary(blob, node))) {
            boolean stuck = registration.isHandOverStuck(migration.beganMs);
            if (stuck) {
                peers.send(node, new ToNode.HandedOver(migration.order.round(), registration.whyNotHandedOver()));
            }
            return stuck;
        }
        migration.moving.keySet().removeIf(blob -> !blobs.nodesOf(blob).contains(node));
        if (migration.moving.size() > AT_ONCE / 2) {
            return false;
        }
        for (BlobId blob : blobs.on(node)) {
            if (!blobs.isPrimary(blob, node)) {
                blobs.freeCopy(blob, node);
            } else if (migration.moving.size() < AT_ONCE
                    && !migration.moving.containsKey(blob)
                    && blobs.sizeOf(blob) > 0) {
                NodeId recipient = recipientOf(blob, migration);
                if (recipient == null) {
                    peers.send(node, new ToNode.HandedOver(migration.order.round(), migration.lastRefusal));
                    return true;
                }
                migration.moving.put(blob, recipient);
                peers.send(recipient, new ToNode.Adopt(blob, blobs.sizeOf(blob), List.copyOf(blobs.nodesOf(blob))));
            }
        }
        boolean done = blobs.on(node).isEmpty() && !awaitsDriver(node, migration);
        if (done) {
            peers.send(node, new ToNode.HandedOver(migration.order.round(), null));
        }
        return done;
    }

    private boolean awaitsDriver(NodeId node, Migration migration) {
        return node.equals(peers.attachedTo) && loop.nowMs < migration.beganMs + DRIVER_PATIENCE_MS;
    }

    boolean busy() {
        Migration own = open.get(peers.attachedTo);
        return own != null && loop.nowMs < own.beganMs + DRIVER_PATIENCE_MS;
    }

    /** Prefers a node that has a copy already. */
    private @Nullable NodeId recipientOf(BlobId blob, Migration migration) {
        return migration.order.recipients().stream()
                .filter(node -> !migration.refused.contains(node) && !endpoint.isGone(node))
                .min(Comparator.comparing(node -> !blobs.nodesOf(blob).contains(node)))
                .filter(peers::introduce)
                .orElse(null);
    }
}
