package dev.troupe.internal.job;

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
final class Handovers {
    private static final int AT_ONCE = 8;

    /** How long a node whose deadline has passed waits for a driver to move, as that may go on writing to it. */
    private static final long DRIVER_PATIENCE_MS = 5000;

    private final Job job;
    private final Map<NodeId, Handover> open = new LinkedHashMap<>();

    private static final class Handover {
        final ToJob.HandOver order;
        final long patienceEndsMs;

        /** Which recipient each blob is on its way to. */
        final Map<BlobId, NodeId> moving = new LinkedHashMap<>();

        final Set<NodeId> refused = new HashSet<>();
        String lastRefusal = "no other node can take its objects";

        Handover(ToJob.HandOver order, long nowMs) {
            this.order = order;
            patienceEndsMs = nowMs + DRIVER_PATIENCE_MS;
        }
    }

    Handovers(Job job) {
        this.job = job;
    }

    void begin(NodeId node, ToJob.HandOver order) {
        open.put(node, new Handover(order, job.nowMs));
    }

    void cancel(NodeId node) {
        open.remove(node);
    }

    void adopted(NodeId by, ToJob.Adopted answer) {
        if (answer.refusal() == null) {
            job.blobs.copied(answer.blob(), by);
        }
        for (Handover handover : open.values()) {
            // An answer from an earlier round must not replace the primary, as its copy may have been freed since.
            boolean awaited = handover.moving.remove(answer.blob(), by) && job.blobs.sizeOf(answer.blob()) > 0;
            if (awaited && answer.refusal() == null) {
                job.blobs.replacePrimary(answer.blob(), by);
            } else if (awaited) {
                handover.refused.add(by);
                handover.lastRefusal = "node " + job.peers.nameOf(by) + " cannot take its objects: " + answer.refusal();
            }
        }
    }

    void nodeGone(NodeId node) {
        open.remove(node);
        open.values().forEach(handover -> handover.moving.values().removeIf(node::equals));
    }

    void flush() {
        if (!open.isEmpty()) {
            open.entrySet().removeIf(each -> advance(each.getKey(), each.getValue()));
        }
    }

    /** Returns whether the node has had its answer. */
    private boolean advance(NodeId node, Handover handover) {
        handover.moving.keySet().removeIf(blob -> !job.blobs.nodesOf(blob).contains(node));
        if (handover.moving.size() > AT_ONCE / 2) {
            return false;
        }
        for (BlobId blob : job.blobs.on(node)) {
            if (!job.blobs.isPrimary(blob, node)) {
                job.blobs.freeCopy(blob, node);
            } else if (handover.moving.size() < AT_ONCE
                    && !handover.moving.containsKey(blob)
                    && job.blobs.sizeOf(blob) > 0) {
                NodeId recipient = recipientOf(blob, handover);
                if (recipient == null) {
                    job.endpoint.send(node, new ToNode.HandedOver(handover.order.round(), handover.lastRefusal));
                    return true;
                }
                handover.moving.put(blob, recipient);
                job.endpoint.send(
                        recipient,
                        new ToNode.Adopt(blob, job.blobs.sizeOf(blob), List.copyOf(job.blobs.nodesOf(blob))));
            }
        }
        boolean done = job.blobs.on(node).isEmpty() && !awaitsDriver(node, handover);
        if (done) {
            job.endpoint.send(node, new ToNode.HandedOver(handover.order.round(), null));
        }
        return done;
    }

    private boolean awaitsDriver(NodeId node, Handover handover) {
        return node.equals(job.attachedTo) && job.nowMs < handover.patienceEndsMs;
    }

    boolean busy() {
        Handover own = open.get(job.attachedTo);
        return own != null && job.nowMs < own.patienceEndsMs;
    }

    /** Prefers a node that has a copy already. */
    private @Nullable NodeId recipientOf(BlobId blob, Handover handover) {
        return handover.order.recipients().stream()
                .filter(node -> !handover.refused.contains(node) && !job.endpoint.isGone(node))
                .min(Comparator.comparing(node -> !job.blobs.nodesOf(blob).contains(node)))
                .filter(job.peers::meet)
                .orElse(null);
    }
}
