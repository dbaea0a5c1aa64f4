package dev.troupe.internal.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Collects the figures of all systems, runs the peers, and sets the figures side by side. */
final class Comparison {
    private static final Pattern FIGURE = Pattern.compile(
            "\\{\"system\": \"(\\w+)\", \"workload\": \"(\\w+)\", \"value\": ([^,]+), \"unit\": \"([^\"]+)\".*");
    private static final List<String> BOTH = List.of(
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
            "node_join",
            "kill_recovery");

    /** For each peer, its names for our workloads that the other lacks or calls otherwise. */
    private static final Map<String, Map<String, String>> OWN = Map.of(
            "ray",
                    Map.of(
                            "pg_create_remove",
                            "pg_create_remove",
                            "tune_trials",
                            "tune_trials_reuse",
                            "remote",
                            "remote"),
            "dask", Map.of("remote", "object_transfer"));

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
        List<String> names = options.only().stream()
                .flatMap(name -> Stream.ofNullable(
                        BOTH.contains(name)
                                ? name
                                : requireNonNull(OWN.get(peer)).get(name)))
                .toList();
        if (names.isEmpty()) {
            return true;
        }
        List<String> command = new ArrayList<>(List.of(
                Path.of(Nodes.command())
                        .resolveSibling("../benchmarks/peers/run")
                        .toString(),
                peer,
                "--seconds=" + options.seconds(),
                "--repeats=" + options.repeats(),
                "--only"));
        command.addAll(names);
        Process process = Nodes.launch(command);
        process.inputReader(UTF_8).lines().forEach(output);
        return process.onExit().join().exitValue() == 0;
    }

    /** A ratio above one is in Troupe's favour: more of a rate, or less of anything else. */
    String table(List<String> peers) {
        StringBuilder text = new StringBuilder("%-28s %-10s %10s".formatted("workload", "unit", "troupe"));
        peers.forEach(peer -> text.append(" %10s %8s".formatted(peer, "ratio")));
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
                                : " %10s %8s"
                                        .formatted(
                                                digits(theirs.value, 4),
                                                digits(
                                                        ours.unit.endsWith("/s")
                                                                ? ours.value / theirs.value
                                                                : theirs.value / ours.value,
                                                        3)));
            }
        });
        return text + "\n";
    }

    private static String digits(double value, int count) {
        return new BigDecimal(value, new MathContext(count))
                .stripTrailingZeros()
                .toPlainString();
    }
}
