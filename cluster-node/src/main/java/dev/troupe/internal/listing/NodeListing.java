package dev.troupe.internal.listing;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeUse;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lists the nodes, each with what it really uses. */
public final class NodeListing {
    /** As {@link NodeUse}. */
    public record Use(
            double cpus,
            long memoryBytes,
            NodeUse.Machine machine,
            NodeUse.@Nullable Disk disk,
            List<NodeUse.Gpu> gpus,
            List<WorkerUse> workers) {}

    public record WorkerUse(
            String id,
            long pid,
            String job,
            Map<String, BigDecimal> leased,
            double cpus,
            long memoryBytes,
            @Nullable Long gpuMemoryBytes) {}

    private NodeListing() {}

    static Listing list(String cluster) {
        QueryResult.Uses found = (QueryResult.Uses) QueryClient.inspect(cluster, new Query.Use());
        Map<NodeId, Use> uses = new HashMap<>();
        for (NodeUse use : found.nodes()) {
            uses.put(
                    use.node(),
                    new Use(
                            use.cpus(),
                            use.memoryBytes(),
                            use.machine(),
                            use.disk(),
                            use.gpus(),
                            use.workers().stream().map(NodeListing::workerOf).toList()));
        }
        return new Listing(Status.of(cluster, uses).nodes(), found.silent());
    }

    private static WorkerUse workerOf(NodeUse.Worker worker) {
        NodeUse.Leased leased = worker.leased();
        return new WorkerUse(
                leased.worker().toString(),
                worker.pid(),
                leased.job().toString(),
                Status.amounts(leased.resources(), leased.resources()),
                worker.cpus(),
                worker.memoryBytes(),
                worker.gpuMemoryBytes());
    }
}
