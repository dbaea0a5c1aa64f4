package dev.troupe.internal.benchmarks;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Runs tasks, actors and large values for twenty minutes while nodes are killed, and reports what the survivors hold. */
final class Soak {
    static final String NAME = "soak";
    private static final Duration LENGTH = Duration.ofMinutes(20);
    private static final Duration KILL_EVERY = Duration.ofSeconds(20);
    private static final int KILLS_PER_READING = 5;

    private Soak() {}

    static void run(Bench bench) throws IOException {
        Map<String, List<Double>> readings = new LinkedHashMap<>();
        SplittableRandom random = new SplittableRandom(0);
        try (Nodes nodes = new Nodes();
                Cluster cluster = Cluster.connect(nodes.add("--cpus=0"))) {
            nodes.add("--cpus=1");
            nodes.add("--cpus=1");
            int kills = 0;
            for (long end = System.nanoTime() + LENGTH.toNanos(); System.nanoTime() < end; ) {
                CompletableFuture<Void> work = CompletableFuture.runAsync(() -> work(cluster));
                Usage.pause(Duration.ofMillis(random.nextLong(KILL_EVERY.toMillis() / 2)));
                nodes.kill(1 + random.nextInt(2));
                nodes.add("--cpus=1");
                work.join();
                if (++kills % KILLS_PER_READING == 0) {
                    read("driver", ProcessHandle.current(), readings);
                    read("head", nodes.process(0), readings);
                }
            }
            bench.report("soak_kills", kills, "nodes");
        }
        readings.forEach((name, values) -> bench.report(
                "soak_" + name,
                values.stream().mapToDouble(value -> value).toArray(),
                name.endsWith("heap") ? "MB" : "count"));
    }

    private static void work(Cluster cluster) {
        for (long end = System.nanoTime() + KILL_EVERY.toNanos(); System.nanoTime() < end; ) {
            ActorHandle<OneNode.Pinger> actor =
                    cluster.actor().restarts(3).callRetries(3).spawn(OneNode.Pinger::new);
            Ref<byte[]> large = cluster.submit(() -> new byte[1 << 20]);
            Bench.check(
                    cluster.task().spread().submit(bytes -> bytes.length, large).get() == 1 << 20, "a task");
            Ref.getAll(TaskGraphs.empty(cluster, OneNode.BATCH));
            TaskGraphs.chain(cluster, 20);
            actor.run(OneNode.Pinger::ping).get();
            actor.kill();
            large.release();
        }
    }

    private static void read(String who, ProcessHandle process, Map<String, List<Double>> readings) throws IOException {
        // The histogram collects garbage first, and its last line ends with the bytes that are left.
        // It goes to a file, as the driver is stopped while its own is written, and could not empty a pipe.
        Path histogram = Files.createTempFile("troupe-histogram-", ".txt");
        new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                        Long.toString(process.pid()),
                        "GC.class_histogram")
                .redirectOutput(histogram.toFile())
                .start()
                .onExit()
                .join();
        String total = Files.readAllLines(histogram).getLast().strip();
        Files.delete(histogram);
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + process.pid(), "fd"))) {
            new TreeMap<>(Map.of(
                            "heap",
                            Long.parseLong(total.substring(total.lastIndexOf(' ') + 1)) / 1e6,
                            "descriptors",
                            (double) descriptors.count(),
                            "threads",
                            (double) Usage.field(process, "status", "Threads")))
                    .forEach((name, value) -> readings.computeIfAbsent(who + "_" + name, _ -> new ArrayList<>())
                            .add(value));
        }
    }
}
