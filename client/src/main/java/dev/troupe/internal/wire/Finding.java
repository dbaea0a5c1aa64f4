package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the cluster says when it is asked about itself. */
public sealed interface Finding {
    enum Topic {
        STATUS,
        OBJECTS
    }

    int weight();

    record Status(List<NodeStatus> nodes, List<Pending> pending) implements Finding {
        @Override
        public int weight() {
            return NodeStatus.weightOf(nodes) + 256 * (1 + pending.size());
        }
    }

    /** Work that waits for resources. It is unfit if no node could hold it even when empty. */
    record Pending(
            JobId job, Shape shape, int count, @Nullable String unfit) {}

    /** The objects of some jobs and the stores of some nodes. The silent ones did not answer in time. */
    record Objects(List<ObjectRow> objects, List<StoreRow> stores, List<String> silent) implements Finding {
        @Override
        public int weight() {
            long blobs = stores.stream()
                    .mapToLong(store -> 2 + store.report().blobs().size())
                    .sum();
            return Message.capped(64 + 256L * objects.size() + 64 * blobs);
        }
    }

    /** A value that a job keeps. It has no blob if it is small, and lies in the driver's heap. */
    record ObjectRow(RefId id, long size, @Nullable BlobId blob, List<String> holders) {}

    record StoreRow(String node, StoreReport report) {}
}
