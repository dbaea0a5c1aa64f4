package dev.troupe.internal.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Collects the figures of all systems, runs the peers, and sets the figures side by side. */
final class Comparison {
    static final List<String> PEERS = List.of("ray", "dask", "hazelcast", "ignite", "temporal");
    private static final List<String> JVM_PEERS = List.of("hazelcast", "ignite");
    private static final Pattern FIGURE = Pattern.compile(
            "\\{\"system\": \"(\\w+)\", \"workload\": \"(\\w+)\", \"value\": ([^,]+), \"unit\": \"([^\"]+)\".*");
    private static final List<String> OF_PYTHON_PEERS = List.of(
            "idle",
            "tasks_sync",
            "tasks_async",
            "actor_sync",
            "actor_async",
            "put_small",
            "put_large",
            "get_large_in_task",
            "wait_1k",
            "chain_1k",
            "actor_create",
            "nested_fib",
            "queue_100k",
            "cold_start",
            "object_transfer",
            "node_join",
            "kill_recovery");

    /** Ray's names for the workloads that Dask lacks. */
    private static final Map<String, String> OF_RAY = Map.of(
            "pg_create_remove", "pg_create_remove", "tune_trials", "tune_trials_reuse", "stream_small", "stream_small");

    /** The calls across nodes that each peer has. */
    private static final Map<String, List<String>> CALLS = Map.of(
            "ray",
            Mesh.CALLS,
            "hazelcast",
            Stream.concat(Mesh.CALLS.stream(), Stream.of(EntityCallRates.PIPELINED, EntityCallRates.SINGLE))
                    .toList(),
            "ignite",
            List.of("remote_tasks_sync", "remote_tasks_async"));

    private record Figure(double value, String unit) {}

    private final Map<String, Map<String, Figure>> figures = new LinkedHashMap<>();

    void note(String line) {
        Matcher figure = FIGURE.matcher(line);
        if (figure.matches()) {
            figures.computeIfAbsent(figure.group(2).replace("_reuse", ""), _ -> new HashMap<>())
                    .put(figure.group(1), new Figure(Double.parseDouble(figure.group(3)), figure.group(4)));
        }
    }

    /** Returns whether the peer has run all its workloads. */
    static boolean runPeer(String peer, Options options, Consumer<String> output) throws IOException {
        List<String> calls = options.only().stream()
                .filter(CALLS.getOrDefault(peer, List.of())::contains)
                .toList();
        List<String> others = options.only().stream()
                .filter(_ -> List.of("ray", "dask").contains(peer))
                .flatMap(name -> Stream.ofNullable(
                        OF_PYTHON_PEERS.contains(name) ? name : peer.equals("ray") ? OF_RAY.get(name) : null))
                .toList();
        List<String> timing = List.of("--seconds=" + options.seconds(), "--repeats=" + options.repeats());
        if (peer.equals("temporal")) {
            return run(
                    peer,
                    timing,
                    options.only().stream().filter(DurableJobs.RATE::equals).toList(),
                    output);
        }
        boolean whole = run(peer, timing, others, output);
        return run(peer, options.windows().arguments(), calls, output) && whole;
    }

    private static boolean run(String peer, List<String> timing, List<String> names, Consumer<String> output)
            throws IOException {
        if (names.isEmpty()) {
            return true;
        }
        List<String> command = new ArrayList<>(List.of(
                Path.of(Nodes.command())
                        .resolveSibling("../benchmarks/peers/run")
                        .toString(),
                peer));
        command.addAll(timing);
        command.add("--only");
        command.addAll(names);
        Process process = Nodes.launch(command);
        process.inputReader(UTF_8).lines().forEach(output);
        return process.onExit().join().exitValue() == 0;
    }

    /** A ratio above one is in Troupe's favour: more of a rate, or less of anything else. The last is to the faster JVM peer. */
    String table(List<String> peers) {
        StringBuilder text = new StringBuilder("%-28s %-10s %10s".formatted("workload", "unit", "troupe"));
        peers.forEach(peer -> text.append(" %10s %8s".formatted(peer, "ratio")));
        boolean withJvm = peers.stream().anyMatch(JVM_PEERS::contains);
        if (withJvm) {
            text.append(" %14s".formatted("to faster JVM"));
        }
        figures.forEach((workload, bySystem) -> {
            Figure ours = bySystem.get("troupe");
            if (ours == null || bySystem.size() == 1) {
                return;
            }
            text.append("\n%-28s %-10s %10s".formatted(workload, ours.unit, digits(ours.value, 4)));
            for (String peer : peers) {
                Figure theirs = bySystem.get(peer);
                text.append(
                        theirs == null
                                ? " %10s %8s".formatted("-", "-")
                                : " %10s %8s".formatted(digits(theirs.value, 4), digits(ratio(ours, theirs), 3)));
            }
            if (withJvm) {
                text.append(" %14s"
                        .formatted(JVM_PEERS.stream()
                                .map(bySystem::get)
                                .filter(Objects::nonNull)
                                .map(theirs -> ratio(ours, theirs))
                                .min(Comparator.naturalOrder())
                                .map(least -> digits(least, 3))
                                .orElse("-")));
            }
        });
        return text + "\n";
    }

    private static double ratio(Figure ours, Figure theirs) {
        return ours.unit.endsWith("/s") ? ours.value / theirs.value : theirs.value / ours.value;
    }

    private static String digits(double value, int count) {
        return new BigDecimal(value, new MathContext(count))
                .stripTrailingZeros()
                .toPlainString();
    }
}
