package dev.troupe.internal.benchmarks;

import dev.troupe.Cluster;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.Resources;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Work of sizes at which a cost that grows faster than the work would show, and real work beside its ideal. */
final class ScaleBenchmarks {
    private static final int CPUS = 2;

    private ScaleBenchmarks() {}

    static void sizes(Bench bench, Cluster cluster) {
        Ref.getAll(TaskGraphs.empty(cluster, 100_000));
        for (int count : List.of(100_000, 1_000_000)) {
            queued(bench, cluster, count);
        }
        for (int count : List.of(1000, 10_000)) {
            bench.duration("arguments_" + count, () -> {
                List<Ref<Integer>> parts =
                        IntStream.range(0, count).mapToObj(cluster::put).toList();
                Bench.check(cluster.submit(List::size, Ref.all(parts)).get() == count, "the task");
            });
            bench.duration("actors_" + count, () -> TaskGraphs.actors(cluster, count));
            bench.duration("chain_" + 10 * count, () -> TaskGraphs.chain(cluster, 10 * count));
        }
    }

    /** A group holds the CPUs until all are submitted, so that all really are queued at once. */
    private static void queued(Bench bench, Cluster cluster, int count) {
        List<Ref<Void>> refs = new ArrayList<>();
        double seconds;
        try (PlacementGroup all = cluster.group().bundle(Resources.cpus(CPUS)).reserve()) {
            all.ready().get();
            seconds = bench.timed(() -> refs.addAll(TaskGraphs.empty(cluster, count)));
            bench.report("queued_" + count + "_heap", Usage.heapMegabytes(), "MB");
        }
        bench.report("queued_" + count, count / (seconds + bench.timed(() -> Ref.getAll(refs))), "ops/s");
    }

    static void efficiency(Bench bench, Cluster cluster) {
        int tasks = 2000;
        try (ExecutorService pool = Executors.newFixedThreadPool(CPUS)) {
            Runnable plain = () -> Stream.generate(() -> CompletableFuture.runAsync(() -> burn(1), pool))
                    .limit(tasks)
                    .toList()
                    .forEach(CompletableFuture::join);
            Runnable ours = () -> Ref.getAll(Stream.generate(() -> cluster.run(() -> burn(1)))
                    .limit(tasks)
                    .toList());
            plain.run();
            ours.run();
            bench.report(
                    "efficiency_1ms",
                    bench.sample(() -> 100 * bench.timed(plain) / bench.timed(ours)),
                    "% of a thread pool");
        }
        // Three tasks of a second among 6,000 of a millisecond. None is so late that it alone would set the finish.
        double idealSeconds = 9.0 / CPUS;
        Runnable skewed = () -> Ref.getAll(IntStream.range(0, 6003)
                .map(i -> i % 2001 == 0 ? 1000 : 1)
                .mapToObj(ms -> cluster.run(() -> burn(ms)))
                .toList());
        bench.report(
                "efficiency_skewed",
                bench.sample(() -> 100 * bench.timed(skewed) / idealSeconds),
                "% of the ideal time");
    }

    /** Uses the thread's own CPU time, so that waiting for a core does not count as work. */
    private static void burn(int ms) {
        var threads = ManagementFactory.getThreadMXBean();
        for (long end = threads.getCurrentThreadCpuTime() + ms * 1_000_000L;
                threads.getCurrentThreadCpuTime() < end; ) {
            Thread.onSpinWait();
        }
    }
}
