package dev.troupe.internal.benchmarks;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The command line.
 *
 * @param seconds the length of one window, outside the {@link Mesh}
 * @param windows those of the {@link Mesh}
 */
record Options(
        List<String> only,
        double seconds,
        Windows windows,
        List<String> peers,
        boolean namespaces,
        List<String> workerJvm) {
    int repeats() {
        return windows.repeats();
    }

    static String help(List<String> names) {
        return """
               Usage: benchmarks/run [--only NAME...] [OPTION...]
               Benchmarks Troupe and its peers on this machine, and prints the ratios.
                 --only NAME...       workloads to run (default: all but many_nodes, soak and head_restarts): %s
                 --seconds S          length of one window (default: 2, and 1 for calls across nodes)
                 --repeats N          samples per figure (default: 3)
                 --peers NAME...      peers to run (default: %s)
                 --alone              leave out the peers
               For calls across nodes, which are many_to_many, entities_* and the ten that --only mesh stands for:
                 --warm-ups N         windows before the samples (default: 6)
                 --worker-jvm OPTION  an option for the workers' JVMs; may be repeated
                 --namespaces         put each node in a network namespace, and the driver in the head's; needs root.
                                      The peers stay on loopback.
               TROUPE_JAVA_OPTS gives options to the JVMs of the driver and the nodes.
               """.formatted(String.join(", ", names), String.join(" ", Comparison.PEERS));
    }

    /** Throws {@link IllegalArgumentException} for a usage error. */
    static Options parse(List<String> names, String... args) {
        Deque<String> words = new ArrayDeque<>();
        Stream.of(args).forEach(arg -> words.addAll(List.of(arg.split("=", arg.startsWith("--") ? 2 : 1))));
        List<String> only = names.stream()
                .filter(name ->
                        !List.of(ManyNodes.NAME, Soak.NAME, HeadRestarts.NAME).contains(name))
                .toList();
        List<String> peers = Comparison.PEERS;
        Optional<Double> seconds = Optional.empty();
        int warmUps = Windows.USUAL.warmUps();
        int repeats = Windows.USUAL.repeats();
        boolean namespaces = false;
        List<String> workerJvm = new ArrayList<>();
        while (!words.isEmpty()) {
            String option = words.removeFirst();
            switch (option) {
                case "--only" -> only = workloads(words, names);
                case "--seconds" -> seconds = Optional.of(positive(option, words, Double::valueOf));
                case "--warm-ups" -> warmUps = count(option, words);
                case "--repeats" -> repeats = positive(option, words, Integer::valueOf);
                case "--peers" -> peers = choose(option, "peer", words, Comparison.PEERS);
                case "--alone" -> peers = List.of();
                case "--namespaces" -> namespaces = true;
                case "--worker-jvm" -> workerJvm.add(jvmOption(option, words));
                default -> throw new IllegalArgumentException("unknown option " + option);
            }
        }
        if (namespaces && !Mesh.WORKLOADS.containsAll(only)) {
            throw new IllegalArgumentException(
                    "--namespaces is for calls across nodes, as in --only mesh many_to_many");
        }
        Windows windows = new Windows(seconds.orElse(Windows.USUAL.seconds()), warmUps, repeats);
        return new Options(only, seconds.orElse(2.0), windows, peers, namespaces, workerJvm);
    }

    private static List<String> workloads(Deque<String> words, List<String> names) {
        List<String> known = Stream.concat(names.stream(), Stream.of(Mesh.NAME)).toList();
        return choose("--only", "workload", words, known).stream()
                .flatMap(name -> name.equals(Mesh.NAME) ? Mesh.CALLS.stream() : Stream.of(name))
                .toList();
    }

    private static List<String> choose(String option, String kind, Deque<String> words, List<String> names) {
        List<String> chosen = new ArrayList<>();
        while (!words.isEmpty() && names.contains(words.getFirst())) {
            chosen.add(words.removeFirst());
        }
        if (!words.isEmpty() && !words.getFirst().startsWith("--")) {
            throw new IllegalArgumentException("there is no " + kind + " " + words.getFirst());
        }
        if (chosen.isEmpty()) {
            throw new IllegalArgumentException(option + " needs a " + kind + "'s name");
        }
        return chosen;
    }

    private static String jvmOption(String option, Deque<String> words) {
        if (words.isEmpty() || !words.getFirst().startsWith("-")) {
            throw new IllegalArgumentException(option + " needs a JVM option, such as -Xmx1g");
        }
        return words.removeFirst();
    }

    private static int count(String option, Deque<String> words) {
        String word = words.isEmpty() ? "" : words.removeFirst();
        if (!word.matches("\\d{1,9}")) {
            throw new IllegalArgumentException(option + " needs a whole number from 0, not '" + word + "'");
        }
        return Integer.parseInt(word);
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
