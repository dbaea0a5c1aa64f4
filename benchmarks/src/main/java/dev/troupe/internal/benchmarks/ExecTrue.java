package dev.troupe.internal.benchmarks;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Times whole processes that launch two ranks of {@code true}: Troupe's on a running node, and MPICH's {@code mpiexec}. */
final class ExecTrue {
    static final String NAME = "exec_true";
    static final String OPEN_MPI = "exec_open_mpi";

    /** For a peer that listens on every interface. A network namespace of its own adds a few milliseconds. */
    static final List<String> ON_LOOPBACK =
            List.of("unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh");

    private static final int RUNS_A_SAMPLE = 5;

    private ExecTrue() {}

    /** Times four ranks of {@code examples/allreduce.c} under Open MPI, whose {@code mpicc} is in {@code OPEN_MPICC}. */
    static void runOpenMpi(Bench bench) throws IOException {
        String compiler = System.getenv("OPEN_MPICC");
        if (compiler == null) {
            System.err.println("benchmarks: " + OPEN_MPI + " is not measured, as OPEN_MPICC is not set");
            return;
        }
        Path bin = Path.of(compiler).resolveSibling("");
        Path source = Path.of(Nodes.command()).resolveSibling("../examples/allreduce.c");
        try (Nodes nodes = new Nodes()) {
            String program = nodes.state.resolve("allreduce").toString();
            var _ = meanSeconds(new ProcessBuilder(
                    "env",
                    "OMPI_CC=cc",
                    bin + "/mpicc",
                    "-Wl,-rpath," + bin + "/../lib",
                    "-o",
                    program,
                    source.toString()));
            List<String> launch =
                    List.of("--mca", "pml", "ob1", "--mca", "btl", "self,sm", "--oversubscribe", "-n", "4", program);
            measure(
                    bench,
                    OPEN_MPI,
                    new ProcessBuilder(Stream.concat(
                                    Stream.of(Nodes.command(), "exec", "--cluster", nodes.add("--cpus", "2")),
                                    launch.stream())
                            .toList()));
            measure(
                    bench,
                    OPEN_MPI + "_mpirun",
                    new ProcessBuilder(Stream.of(ON_LOOPBACK, List.of(bin + "/mpirun", "--allow-run-as-root"), launch)
                            .flatMap(List::stream)
                            .toList()));
        }
    }

    static void run(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes()) {
            ProcessBuilder troupe = new ProcessBuilder(
                    Nodes.command(), "exec", "--cluster", nodes.add("--cpus", "2"), "-n", "2", "true");
            measure(bench, NAME, troupe);
            troupe.environment().put("TROUPE_NO_AOT", "1");
            measure(bench, NAME + "_no_aot", troupe);
        }
        ProcessBuilder mpiexec = new ProcessBuilder(
                Stream.concat(ON_LOOPBACK.stream(), Stream.of("mpiexec", "-localhost", "127.0.0.1", "-n", "2", "true"))
                        .toList());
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
