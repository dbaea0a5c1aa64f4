package dev.troupe.internal.benchmarks;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Times whole processes that launch two ranks of {@code true}: Troupe's on a running node, and MPICH's {@code mpiexec}. */
final class ExecTrue {
    static final String NAME = "exec_true";

    private static final int RUNS_A_SAMPLE = 5;

    private ExecTrue() {}

    static void run(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes()) {
            ProcessBuilder troupe = new ProcessBuilder(
                    Nodes.command(), "exec", "--cluster", nodes.add("--cpus", "2"), "-n", "2", "true");
            measure(bench, NAME, troupe);
            troupe.environment().put("TROUPE_NO_AOT", "1");
            measure(bench, NAME + "_no_aot", troupe);
        }
        // It listens on every interface, so it gets a network namespace of its own, which adds a few milliseconds.
        ProcessBuilder mpiexec = new ProcessBuilder(
                "unshare",
                "-rn",
                "sh",
                "-c",
                "ip link set lo up && exec \"$@\"",
                "sh",
                "mpiexec",
                "-localhost",
                "127.0.0.1",
                "-n",
                "2",
                "true");
        try {
            measure(bench, NAME + "_mpiexec", mpiexec);
        } catch (UncheckedIOException e) {
            System.err.println(
                    "benchmarks: mpiexec is not measured, which needs MPICH, unshare and ip: " + e.getMessage());
        }
    }

    private static void measure(Bench bench, String name, ProcessBuilder command) {
        command.redirectInput(new File("/dev/null"))
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        meanSeconds(command);
        bench.report(name, bench.sample(() -> meanSeconds(command)), "s");
    }

    private static double meanSeconds(ProcessBuilder command) {
        long start = System.nanoTime();
        try {
            for (int run = 0; run < RUNS_A_SAMPLE; run++) {
                if (command.start().onExit().join().exitValue() != 0) {
                    throw new IOException(command.command() + " failed");
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return (System.nanoTime() - start) / 1e9 / RUNS_A_SAMPLE;
    }
}
