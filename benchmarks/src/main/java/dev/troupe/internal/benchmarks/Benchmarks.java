package dev.troupe.internal.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs the chosen workloads, and prints one JSON line for each figure. Start it with {@code benchmarks/run}. */
public final class Benchmarks {
    /** A workload that starts what it needs. */
    private interface Apart {
        void run(Bench bench) throws IOException;
    }

    private Benchmarks() {}

    private static Map<String, Apart> apart() {
        Map<String, Apart> workloads = new LinkedHashMap<>();
        workloads.put(Bare.NAME, Bare::run);
        workloads.put("cold_start", Starts::coldStart);
        workloads.put(ObjectTransfer.NAME, ObjectTransfer::run);
        workloads.put("node_join", Starts::nodeJoin);
        workloads.put("kill_recovery", Starts::killRecovery);
        workloads.put(ScaleUp.NAME, ScaleUp::run);
        workloads.put(ExecTrue.NAME, ExecTrue::run);
        workloads.put(ExecTrue.OPEN_MPI, ExecTrue::runOpenMpi);
        workloads.put(MapTrue.NAME, MapTrue::run);
        workloads.put(Watched.NAME, Watched::run);
        workloads.put(DurableJobs.RATE, DurableJobs::rate);
        workloads.put(DurableJobs.REPLAY, DurableJobs::replay);
        workloads.put(ManyNodes.NAME, ManyNodes::run);
        workloads.put(Soak.NAME, Soak::run);
        workloads.put(HeadRestarts.NAME, HeadRestarts::run);
        return workloads;
    }

    public static void main(String[] args) throws IOException {
        List<String> names = Stream.of(OneNode.workloads().keySet(), Mesh.WORKLOADS, apart().keySet())
                .flatMap(Collection::stream)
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
        Comparison comparison = new Comparison();
        Consumer<String> output = line -> {
            System.out.println(line);
            comparison.note(line);
        };
        runTroupe(options, new Bench(options.seconds(), options.repeats(), output, System::nanoTime));
        boolean whole = true;
        for (String peer : options.peers()) {
            if (!Comparison.runPeer(peer, options, output)) {
                System.err.println("benchmarks: " + peer
                        + " has failed; the peers need micromamba, Maven, iproute2 and root, and --alone leaves them out"
                        + (options.namespaces() ? "; only a run without --namespaces can install them" : ""));
                whole = false;
            }
        }
        if (!options.peers().isEmpty()) {
            System.err.print(comparison.table(options.peers()));
        }
        System.exit(whole ? 0 : 1);
    }

    private static void runTroupe(Options options, Bench bench) throws IOException {
        List<String> only = options.only();
        Map<String, BiConsumer<Bench, Cluster>> oneNode = OneNode.workloads();
        if (only.stream().anyMatch(oneNode::containsKey)) {
            try (Cluster cluster = Cluster.local(Resources.cpus(2))) {
                only.stream()
                        .filter(oneNode::containsKey)
                        .forEach(name -> requireNonNull(oneNode.get(name)).accept(bench, cluster));
            }
        }
        if (only.stream().anyMatch(Mesh.WORKLOADS::contains)) {
            Mesh.run(bench, options);
        }
        for (Map.Entry<String, Apart> workload : apart().entrySet()) {
            if (only.contains(workload.getKey())) {
                workload.getValue().run(bench);
            }
        }
    }
}
