package dev.troupe.internal.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Runs the chosen workloads, and prints one JSON line for each figure. Start it with {@code benchmarks/run}. */
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] args) throws IOException {
        Map<String, BiConsumer<Bench, Cluster>> oneNode = OneNode.workloads();
        List<String> names = Stream.concat(
                        oneNode.keySet().stream(), Stream.of(TwoNodes.NAME, ScaleUp.NAME, ExecTrue.NAME))
                .toList();
        if (List.of(args).contains("--help") || List.of(args).contains("-h")) {
            System.out.print(Options.help(names));
            return;
        }
        Options options;
        try {
            options = Options.parse(names, args);
        } catch (IllegalArgumentException e) {
            System.err.println("benchmarks: " + e.getMessage() + "; see --help");
            System.exit(2);
            return;
        }
        Bench bench = new Bench(options.seconds(), options.repeats(), System.out::println, System::nanoTime);
        try (Cluster cluster = Cluster.local(Resources.cpus(2))) {
            options.only().stream()
                    .filter(oneNode::containsKey)
                    .forEach(name -> requireNonNull(oneNode.get(name)).accept(bench, cluster));
        }
        if (options.only().contains(TwoNodes.NAME)) {
            TwoNodes.run(bench);
        }
        if (options.only().contains(ScaleUp.NAME)) {
            ScaleUp.run(bench);
        }
        if (options.only().contains(ExecTrue.NAME)) {
            ExecTrue.run(bench);
        }
    }
}
