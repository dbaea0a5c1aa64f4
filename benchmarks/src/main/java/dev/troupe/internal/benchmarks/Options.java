package dev.troupe.internal.benchmarks;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** The command line: which workloads to run, the length of one window, the samples for each figure, and the peers. */
record Options(List<String> only, double seconds, int repeats, List<String> peers) {
    static String help(List<String> names) {
        return """
               Usage: benchmarks/run [--only NAME...] [--seconds S] [--repeats N] [--alone]
               Benchmarks Troupe, Ray and Dask on loopback, and prints the ratios.
                 --only NAME...  workloads to run (default: all but many_nodes, soak and head_restarts): %s
                 --seconds S     length of one window (default: 2)
                 --repeats N     samples per figure (default: 3)
                 --alone         leave out Ray and Dask
               """.formatted(String.join(", ", names));
    }

    /** Throws {@link IllegalArgumentException} for a usage error. */
    static Options parse(List<String> names, String... args) {
        Deque<String> words = new ArrayDeque<>();
        Stream.of(args).forEach(arg -> words.addAll(List.of(arg.split("=", 2))));
        List<String> only = names.stream()
                .filter(name ->
                        !List.of(ManyNodes.NAME, Soak.NAME, HeadRestarts.NAME).contains(name))
                .toList();
        List<String> peers = List.of("ray", "dask");
        double seconds = 2;
        int repeats = 3;
        while (!words.isEmpty()) {
            String option = words.removeFirst();
            switch (option) {
                case "--only" -> only = workloads(words, names);
                case "--seconds" -> seconds = positive(option, words, Double::valueOf);
                case "--repeats" -> repeats = positive(option, words, Integer::valueOf);
                case "--alone" -> peers = List.of();
                default -> throw new IllegalArgumentException("unknown option " + option);
            }
        }
        return new Options(only, seconds, repeats, peers);
    }

    private static List<String> workloads(Deque<String> words, List<String> names) {
        List<String> chosen = new ArrayList<>();
        while (!words.isEmpty() && names.contains(words.getFirst())) {
            chosen.add(words.removeFirst());
        }
        if (!words.isEmpty() && !words.getFirst().startsWith("--")) {
            throw new IllegalArgumentException("there is no workload " + words.getFirst());
        }
        if (chosen.isEmpty()) {
            throw new IllegalArgumentException("--only needs a workload's name");
        }
        return chosen;
    }

    private static <N extends Number> N positive(String option, Deque<String> words, Function<String, N> parse) {
        String word = words.isEmpty() ? "" : words.removeFirst();
        String complaint = option + " needs a positive number, not '" + word + "'";
        try {
            N number = parse.apply(word);
            if (number.doubleValue() > 0 && Double.isFinite(number.doubleValue())) {
                return number;
            }
            throw new IllegalArgumentException(complaint);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(complaint, e);
        }
    }
}
