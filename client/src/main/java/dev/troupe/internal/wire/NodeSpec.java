package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;

/**
 * What a node says of itself. None of it changes while the node runs.
 *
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
        List<String> gpuIds) {}
