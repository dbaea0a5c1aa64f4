package dev.troupe.internal.wire;

import java.util.List;

/**
 * What one node's object store holds. The sizes of the blobs that are in memory add up to {@code memoryBytes}, and of
 * those that are spilled to {@code spilledBytes}. A blob on its way between the two counts in both.
 *
 * @param transfers the blobs that are on their way to or from other nodes
 */
public record StoreReport(long capacityBytes, long memoryBytes, long spilledBytes, int transfers, List<Copy> blobs) {
    public StoreReport totals() {
        return new StoreReport(capacityBytes, memoryBytes, spilledBytes, transfers, List.of());
    }

    /**
     * One blob on the node.
     *
     * @param primary false for a cached copy
     * @param readers the views and transfers that hold it in place
     */
    public record Copy(
            BlobId id, long size, boolean primary, boolean inMemory, boolean spilled, int readers, Stage stage) {}

    public enum Stage {
        /** Being written or fetched, or waiting for room. */
        ARRIVING,
        STORED,
        /** Freed; its room returns when the last reader lets go. */
        FREED
    }
}
