package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a node says of itself. None of it changes while the node runs.
 *
 * @param launchId the autoscaler's id for its instance; null if it was started by hand
 * @param gpuIds what CUDA calls each of its GPUs
 */
public record NodeSpec(
        NodeId id,
        String name,
        String address,
        long pid,
        boolean head,
        Amounts total,
        Map<String, String> labels,
        List<String> gpuIds,
        @Nullable String launchId) {
    public boolean isCalled(String text) {
        return text.equals(name) || text.equals(address) || text.equals(id.toString());
    }
}
