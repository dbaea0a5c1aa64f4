package dev.troupe.internal.benchmarks;

import dev.troupe.Cluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.DoubleAccumulator;
import java.util.stream.Stream;

/** What processes take of the machine, as Linux counts it. */
final class Usage {
    private Usage() {}

    static List<ProcessHandle> tree() {
        return Stream.concat(
                        Stream.of(ProcessHandle.current()),
                        ProcessHandle.current().descendants())
                .toList();
    }

    /** Returns a number from a file under {@code /proc}, or zero if the process has ended. */
    static long field(ProcessHandle process, String file, String name) {
        try (Stream<String> lines = Files.lines(Path.of("/proc/" + process.pid(), file))) {
            return lines.filter(line -> line.startsWith(name + ":"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException | UncheckedIOException _) {
            return 0;
        }
    }

    static double rssMegabytes() {
        return tree().stream()
                        .mapToLong(process -> field(process, "status", "VmRSS"))
                        .sum()
                * 1024
                / 1e6;
    }

    static double cpuSeconds(List<ProcessHandle> processes) {
        return processes.stream()
                        .mapToLong(process -> process.info()
                                .totalCpuDuration()
                                .orElse(Duration.ZERO)
                                .toNanos())
                        .sum()
                / 1e9;
    }

    static double heapMegabytes() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
    }

    static void pause(Duration time) {
        try {
            Thread.sleep(time);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void idle(Bench bench, Cluster cluster) {
        cluster.run(() -> {}).get();
        pause(Duration.ofSeconds(5));
        List<ProcessHandle> tree = tree();
        bench.report("idle_rss", rssMegabytes(), "MB");
        bench.report(
                "idle_pss",
                tree.stream()
                                .mapToLong(process -> field(process, "smaps_rollup", "Pss"))
                                .sum()
                        * 1024
                        / 1e6,
                "MB");
        bench.report("idle_processes", tree.size(), "processes");
        bench.report("idle_cpu", bench.sample(() -> percentOfCore(bench, tree)), "% of a core");
    }

    /** Watches the processes for five seconds. */
    static double percentOfCore(Bench bench, List<ProcessHandle> processes) {
        double before = cpuSeconds(processes);
        double seconds = bench.timed(() -> pause(Duration.ofSeconds(5)));
        return 100 * (cpuSeconds(processes) - before) / seconds;
    }

    /** Reports the most that this process and its descendants held while the work ran. They are looked at twice a second, and at its end. */
    static void peak(Bench bench, String workload, Runnable work) {
        DoubleAccumulator most = new DoubleAccumulator(Math::max, 0);
        try (ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor()) {
            var _ = sampler.scheduleAtFixedRate(() -> most.accumulate(rssMegabytes()), 500, 500, TimeUnit.MILLISECONDS);
            work.run();
        }
        bench.report(workload + "_peak_rss", Math.max(most.get(), rssMegabytes()), "MB");
    }
}
