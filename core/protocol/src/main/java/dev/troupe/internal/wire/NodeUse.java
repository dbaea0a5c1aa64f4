package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a node really uses, whatever is leased. CPUs are averages over the last moments.
 *
 * @param cpus of the node's JVM and its workers, with all that they have started
 * @param memoryBytes of the same, without mapped files and the store
 * @param disk that it spills to; null if that cannot be read
 * @param gpus none if it offers none, or if {@code nvidia-smi} has not answered
 */
public record NodeUse(
        NodeId node,
        double cpus,
        long memoryBytes,
        Machine machine,
        @Nullable Disk disk,
        List<Gpu> gpus,
        List<Worker> workers) {

    /** Counts everybody's processes. The memory is that of a cgroup where one is tighter. */
    public record Machine(int cpus, double cpusUsed, long memoryBytes, long memoryUsedBytes) {}

    public record Disk(long bytes, long usedBytes) {}

    /** A figure is null if the device does not give it, as one that is cut into slices does not. */
    public record Gpu(
            String index,
            String name,
            @Nullable Long busyPercent,
            @Nullable Long memoryBytes,
            @Nullable Long memoryUsedBytes) {}

    /** What the node has given one worker, without the CPUs that its blocked work has lent. */
    public record Leased(WorkerId worker, JobId job, Amounts resources) {}

    /** A JVM or a program, with all that it has started. */
    public record Worker(
            Leased leased,
            long pid,
            double cpus,
            long memoryBytes,
            @Nullable Long gpuMemoryBytes) {}

    int weight() {
        return 256 * (1 + gpus.size() + workers.size());
    }
}
