package dev.troupe.internal.benchmarks;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.GroupBuilder;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.RefStream;
import dev.troupe.Resources;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Results;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The workloads that run on one embedded node, with tasks and actors in worker processes. */
final class OneNode {
    private static final int WARM_UP_EXPERIMENTS = 15;
    static final int BATCH = 1000;
    static final long LARGE_BYTES = 200_000_000;
    static final double LARGE_GIGABYTES = LARGE_BYTES / 1e9;

    /** Enough to touch every page of a 2 GB store, as first touches are slow. */
    static final int LARGE_WARM_UPS = 25;

    static final class Pinger {
        void ping() {}
    }

    private static final int STREAMED = 5000;

    private OneNode() {}

    static Map<String, BiConsumer<Bench, Cluster>> workloads() {
        Map<String, BiConsumer<Bench, Cluster>> workloads = new LinkedHashMap<>();
        workloads.put("idle", Usage::idle);
        workloads.put("tasks_sync", OneNode::tasksSync);
        workloads.put("tasks_async", OneNode::tasksAsync);
        workloads.put("actor_sync", OneNode::actorSync);
        workloads.put("actor_async", OneNode::actorAsync);
        workloads.put("stream_small", OneNode::streamSmall);
        workloads.put("put_small", OneNode::putSmall);
        workloads.put("put_large", OneNode::putLarge);
        workloads.put("get_large_in_task", OneNode::getLargeInTask);
        workloads.put("wait_1k", TaskGraphs::wait1k);
        workloads.put("chain_1k", TaskGraphs::chain1k);
        workloads.put("pg_create_remove", OneNode::groupCreateRemove);
        workloads.put("actor_create", TaskGraphs::actorCreate);
        workloads.put("nested_fib", TaskGraphs::nestedFib);
        workloads.put("queue_100k", TaskGraphs::queue100k);
        workloads.put("tune_trials", OneNode::tuneTrials);
        workloads.put("efficiency", ScaleBenchmarks::efficiency);
        workloads.put("sizes", ScaleBenchmarks::sizes);
        return workloads;
    }

    private static void tasksSync(Bench bench, Cluster cluster) {
        bench.rate("tasks_sync", () -> cluster.run(() -> {}).get());
    }

    private static void tasksAsync(Bench bench, Cluster cluster) {
        bench.rate("tasks_async", () -> awaitBatch(() -> cluster.run(() -> {})), BATCH, "ops/s");
    }

    private static void actorSync(Bench bench, Cluster cluster) {
        ActorHandle<Pinger> actor = cluster.spawn(Pinger::new);
        bench.rate("actor_sync", () -> actor.run(Pinger::ping).get());
        actor.kill();
    }

    private static void actorAsync(Bench bench, Cluster cluster) {
        ActorHandle<Pinger> actor = cluster.spawn(Pinger::new);
        bench.rate("actor_async", () -> awaitBatch(() -> actor.run(Pinger::ping)), BATCH, "ops/s");
        actor.kill();
    }

    private static void streamSmall(Bench bench, Cluster cluster) {
        bench.rate(
                "stream_small",
                () -> {
                    try (RefStream<Integer> numbers = cluster.submitStream(
                            out -> IntStream.range(0, STREAMED).forEach(out::emit))) {
                        numbers.forEach(_ -> {});
                    }
                },
                STREAMED,
                "items/s");
    }

    // Each put is released at once, as Python's reference counting does for the peers.
    private static void putSmall(Bench bench, Cluster cluster) {
        bench.rate("put_small", () -> cluster.put(0).release());
    }

    private static void putLarge(Bench bench, Cluster cluster) {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment array = largeArray(arena);
            for (int i = 0; i < LARGE_WARM_UPS; i++) {
                cluster.put(array).release();
            }
            bench.rate("put_large", () -> cluster.put(array).release(), LARGE_GIGABYTES, "GB/s");
        }
    }

    private static void getLargeInTask(Bench bench, Cluster cluster) {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment array = largeArray(arena);
            Ref<MemorySegment> ref = cluster.put(array);
            if (cluster.submit(OneNode::checksum, ref).get() != checksum(array)) {
                throw new IllegalStateException("the task read other numbers than were put");
            }
            bench.rate(
                    "get_large_in_task",
                    () -> cluster.submit(OneNode::checksum, ref).get(),
                    LARGE_GIGABYTES,
                    "GB/s");
            bench.rate(
                    "get_large_in_task_touch",
                    () -> cluster.submit(OneNode::lastElement, ref).get());
            ref.release();
        }
    }

    private static void groupCreateRemove(Bench bench, Cluster cluster) {
        GroupBuilder oneCpu = cluster.group().bundle(Resources.cpus(1));
        bench.rate("pg_create_remove", () -> {
            try (PlacementGroup group = oneCpu.reserve()) {
                group.ready().get();
            }
        });
    }

    /** Each sample is a whole experiment in a new directory. The first pays for starting a worker, and for the JIT compiler. */
    private static void tuneTrials(Bench bench, Cluster cluster) {
        int trials = 100;
        Experiment experiment = Experiment.of(
                        trial -> trial.report(Map.of("score", trial.params().getDouble("x"))))
                .space(Space.builder().uniform("x", 0, 1).build())
                .maximize("score")
                .trials(trials)
                .quiet();
        DoubleSupplier rate = () -> {
            long start = bench.nanoClock().getAsLong();
            Results results = experiment.run(cluster);
            double seconds = (bench.nanoClock().getAsLong() - start) / 1e9;
            Nodes.delete(results.directory());
            return (double) results.trials().stream()
                            .filter(trial -> trial.status() == TrialResult.Status.COMPLETED)
                            .count()
                    / seconds;
        };
        bench.report("tune_trials_first", new double[] {rate.getAsDouble()}, "trials/s");
        for (int i = 0; i < WARM_UP_EXPERIMENTS; i++) {
            var _ = rate.getAsDouble();
        }
        bench.report("tune_trials", bench.sample(rate), "trials/s");
    }

    static void awaitBatch(Supplier<Ref<Void>> start) {
        List<Ref<Void>> refs = new ArrayList<>(BATCH);
        for (int i = 0; i < BATCH; i++) {
            refs.add(start.get());
        }
        Ref.getAll(refs);
    }

    static MemorySegment largeArray(Arena arena) {
        MemorySegment array = arena.allocate(LARGE_BYTES, Double.BYTES);
        SplittableRandom random = new SplittableRandom(0);
        for (long i = 0; i < LARGE_BYTES / Double.BYTES; i++) {
            array.setAtIndex(JAVA_DOUBLE, i, random.nextDouble());
        }
        return array;
    }

    /** Keeps several partial sums, as numpy does: with one, each addition would wait for the one before. */
    static double checksum(MemorySegment array) {
        long length = array.byteSize() / Double.BYTES;
        double a = 0;
        double b = 0;
        double c = 0;
        double d = 0;
        long i = 0;
        for (; i < length - 3; i += 4) {
            a += array.getAtIndex(JAVA_DOUBLE, i);
            b += array.getAtIndex(JAVA_DOUBLE, i + 1);
            c += array.getAtIndex(JAVA_DOUBLE, i + 2);
            d += array.getAtIndex(JAVA_DOUBLE, i + 3);
        }
        for (; i < length; i++) {
            a += array.getAtIndex(JAVA_DOUBLE, i);
        }
        return a + b + c + d;
    }

    static double lastElement(MemorySegment array) {
        return array.get(JAVA_DOUBLE, array.byteSize() - Double.BYTES);
    }
}
