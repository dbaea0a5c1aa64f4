package dev.troupe.internal.benchmarks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Times whole processes that run {@code true} 10,000 times on two CPUs: {@code troupe map} on a running node, GNU Parallel, and Parsl if {@code PARSL_PYTHON} has it. */
final class MapTrue {
    static final String NAME = "map_true";

    private static final int ITEMS = 10_000;

    private MapTrue() {}

    static void run(Bench bench) throws IOException {
        try (Nodes nodes = new Nodes()) {
            Path folder = nodes.state;
            String cluster = nodes.add("--cpus", "2");
            measure(bench, NAME, folder, Nodes.command(), "map", "--cluster", cluster, "--range", "1-" + ITEMS, "true");
            String parallel = "seq " + ITEMS + " | parallel --will-cite -j2 ";
            measure(bench, NAME + "_parallel", folder, "sh", "-c", parallel + "true");
            measure(
                    bench,
                    NAME + "_parallel_results",
                    folder,
                    "sh",
                    "-c",
                    parallel + "--results results --joblog log true");
            String python = System.getenv("PARSL_PYTHON");
            if (python != null) {
                String script = Path.of(Nodes.command())
                        .resolveSibling("../benchmarks/peers/parsl_bench.py")
                        .toString();
                String path = "PATH=" + Path.of(python).getParent() + ":" + System.getenv("PATH");
                measure(
                        bench,
                        NAME + "_parsl",
                        folder,
                        Stream.concat(ExecTrue.ON_LOOPBACK.stream(), Stream.of("env", path, python, script, "" + ITEMS))
                                .toArray(String[]::new));
            }
        }
    }

    private static void measure(Bench bench, String name, Path folder, String... command) {
        bench.report(
                name,
                bench.sample(() -> {
                    try {
                        ProcessBuilder run = new ProcessBuilder(command)
                                .directory(
                                        Files.createTempDirectory(folder, "run").toFile())
                                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                                .redirectError(ProcessBuilder.Redirect.DISCARD);
                        long start = System.nanoTime();
                        if (run.start().onExit().join().exitValue() != 0) {
                            throw new IOException(run.command() + " failed; is it installed?");
                        }
                        return ITEMS / ((System.nanoTime() - start) / 1e9);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }),
                "items/s");
    }
}
