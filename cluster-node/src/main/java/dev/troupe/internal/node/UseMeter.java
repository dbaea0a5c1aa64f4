package dev.troupe.internal.node;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.node.core.MemoryUse;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeUse;
import dev.troupe.internal.wire.WorkerId;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Measures what a node really uses, on a thread that exists only while somebody asks. */
final class UseMeter implements AutoCloseable {
    /** The kernel counts in hundredths of a second, so a shorter time would give mostly noise. */
    private static final Duration SHORTEST = Duration.ofMillis(300);

    /** An average over more than this is not what is used now. */
    private static final Duration LONGEST = Duration.ofSeconds(3);

    /** However many ask, the processes are read no more often. */
    private static final Duration REUSED_FOR = Duration.ofMillis(700);

    private final NodeSpec spec;
    private final Supplier<Map<Long, WorkerId>> workersByPid;
    private final Path spillFolder;
    private final GpuMeter gpus;
    private final ExecutorService thread = new ThreadPoolExecutor(
            0,
            1,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("troupe-meter").daemon().factory());

    private @Nullable MemoryGauge gauge;
    private @Nullable ProcessSample earlier;
    private @Nullable ProcessSample latest;

    UseMeter(NodeSpec spec, Supplier<Map<Long, WorkerId>> workersByPid, Path spillFolder) {
        this.spec = spec;
        this.workersByPid = workersByPid;
        this.spillFolder = spillFolder;
        gpus = new GpuMeter("nvidia-smi", spec.gpuIds());
    }

    /** Returns at once. The result fails on a system that does not tell. */
    CompletionStage<NodeUse> measure(List<NodeUse.Leased> workers) {
        try {
            return CompletableFuture.supplyAsync(() -> read(workers), thread);
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.failedStage(closed);
        }
    }

    private NodeUse read(List<NodeUse.Leased> leased) {
        gpus.refresh();
        sample();
        ProcessSample before = requireNonNull(earlier);
        ProcessSample now = requireNonNull(latest);
        GpuMeter.Reading devices = gpus.reading();
        Map<Long, Long> gpuBytes = new HashMap<>();
        devices.bytesByPid()
                .forEach((pid, bytes) -> gpuBytes.merge(now.roots().getOrDefault(pid, 0L), bytes, Long::sum));
        Map<WorkerId, Long> pids = new HashMap<>();
        workersByPid.get().forEach((pid, worker) -> pids.put(worker, pid));
        List<NodeUse.Worker> workers = new ArrayList<>();
        for (NodeUse.Leased each : leased) {
            long pid = pids.getOrDefault(each.worker(), 0L);
            ProcessSample.Tree tree = now.trees().get(pid);
            if (tree != null) {
                workers.add(new NodeUse.Worker(
                        each, pid, rounded(now.cpusSince(before, pid)), tree.bytes(), gpuBytes.get(pid)));
            }
        }
        gauge = gauge == null ? new MemoryGauge(Path.of("/proc")) : gauge;
        MemoryUse memory = gauge.readWithoutSwap().orElseThrow();
        return new NodeUse(
                spec.id(),
                rounded(now.ownCpusSince(before)
                        + now.trees().keySet().stream()
                                .mapToDouble(pid -> now.cpusSince(before, pid))
                                .sum()),
                now.trees().values().stream()
                        .reduce(now.own(), ProcessSample.Tree::plus)
                        .bytes(),
                new NodeUse.Machine(
                        now.cpus(),
                        rounded(now.machineCpusSince(before)),
                        memory.limitBytes(),
                        Math.max(0, memory.limitBytes() - memory.availableBytes())),
                disk(),
                devices.gpus(),
                workers);
    }

    private void sample() {
        Duration age = latest == null ? LONGEST : Duration.ofNanos(System.nanoTime() - latest.nanos());
        if (age.compareTo(REUSED_FOR) < 0) {
            return;
        }
        if (age.compareTo(LONGEST) >= 0) {
            latest = take();
            try {
                Thread.sleep(SHORTEST);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        earlier = latest;
        latest = take();
    }

    private ProcessSample take() {
        return requireNonNull(ProcessSample.take(workersByPid.get().keySet()), "this system has no /proc");
    }

    private NodeUse.@Nullable Disk disk() {
        File folder = spillFolder.toFile();
        long bytes = folder.getTotalSpace();
        // What only root may write is of no use to the node, so it counts as used.
        return bytes == 0 ? null : new NodeUse.Disk(bytes, bytes - folder.getUsableSpace());
    }

    private static double rounded(double cpus) {
        return Math.round(cpus * 100) / 100.0;
    }

    @Override
    public void close() {
        thread.shutdownNow();
        gpus.close();
    }
}
