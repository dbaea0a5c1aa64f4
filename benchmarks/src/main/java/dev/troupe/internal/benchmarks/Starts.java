package dev.troupe.internal.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** The workloads that start and kill processes. */
final class Starts {
    private Starts() {}

    /** From the command's start to the first task's result. The first run, which compiles the program, is a warm-up. */
    static void coldStart(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes()) {
            Path program = Files.writeString(nodes.state.resolve("First.java"), """
                    void main() {
                        try (var cluster = dev.troupe.Cluster.open()) {
                            IO.println("READY " + cluster.submit(() -> 0).get());
                        }
                    }
                    """);
            double[] samples = new double[bench.repeats() + 1];
            for (int i = 0; i < samples.length; i++) {
                long start = System.nanoTime();
                Process run = Nodes.launch(
                        List.of(Nodes.command(), "run", "--cluster=local", "--cpus=2", program.toString()));
                Bench.check("READY 0".equals(run.inputReader(UTF_8).readLine()), "the program");
                samples[i] = (System.nanoTime() - start) / 1e9;
                run.onExit().join();
            }
            bench.report("cold_start", Arrays.copyOfRange(samples, 1, samples.length), "s");
        }
    }

    static void nodeJoin(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes();
                Cluster cluster = Cluster.connect(nodes.add("--cpus=0"))) {
            double[] samples = new double[bench.repeats()];
            for (int i = 0; i < samples.length; i++) {
                long start = System.nanoTime();
                // Ray's task does not wait until its node is ready either.
                Ref<Void> first = cluster.task().resource("n" + i, 1).run(() -> {});
                nodes.add("--cpus=1", "--resource=n" + i + "=1");
                first.get();
                samples[i] = (System.nanoTime() - start) / 1e9;
            }
            bench.report("node_join", samples, "s");
        }
    }

    /** From killing the node of a running task to that task's result from another node. */
    static void killRecovery(Bench bench) throws IOException {
        double[] samples = new double[bench.repeats()];
        for (int i = 0; i < samples.length; i++) {
            try (Nodes nodes = new Nodes();
                    Cluster cluster = Cluster.connect(nodes.add("--cpus=0"))) {
                nodes.add("--cpus=1");
                Path marker = nodes.state.resolve("started");
                String name = marker.toString();
                Ref<Void> result = cluster.run(() -> {
                    if (Path.of(name).toFile().createNewFile()) {
                        Thread.sleep(Duration.ofMinutes(10));
                    }
                });
                while (!Files.exists(marker)) {
                    Usage.pause(Duration.ofMillis(10));
                }
                nodes.add("--cpus=1");
                cluster.run(() -> {}).get();
                samples[i] = bench.timed(() -> {
                    nodes.kill(1);
                    result.get();
                });
            }
        }
        bench.report("kill_recovery", samples, "s");
    }
}
