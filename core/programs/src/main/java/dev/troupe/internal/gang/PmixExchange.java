package dev.troupe.internal.gang;

import dev.troupe.internal.wire.PmixLines;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/** Carries PMIx's fences and requests for data between the nodes of a launch. It does not look into the data. */
final class PmixExchange {
    private static final int NOT_FOUND = -46;
    private static final int LINES_AT_ONCE = 12;

    private record Request(int rank, String id) {}

    private record Arrival(Request request, String data) {}

    private record Get(Request request, int owner) {}

    private final List<String> nodePerRank;
    private final String layout;
    private final BiConsumer<Integer, String> answers;
    private final Map<Integer, StringBuilder> texts = new HashMap<>();

    /** By a fence's ranks, and then by node. A node may enter the next fence before another has entered this one. */
    private final Map<String, Map<String, Deque<Arrival>>> fences = new HashMap<>();

    private final Map<String, Get> gets = new LinkedHashMap<>();
    private final Set<Integer> present = new HashSet<>();
    private final Set<Integer> gone = new HashSet<>();
    private long lastGet;

    PmixExchange(List<String> nodePerRank, List<Integer> programSizes, BiConsumer<Integer, String> answers) {
        this.nodePerRank = nodePerRank;
        this.answers = answers;
        Map<String, Integer> numbers = new LinkedHashMap<>();
        nodePerRank.forEach(node -> numbers.putIfAbsent(node, numbers.size()));
        layout = String.join(
                ";",
                String.join(",", hostNamesOf(nodePerRank).values()),
                nodePerRank.stream()
                        .map(node -> String.valueOf(numbers.get(node)))
                        .collect(Collectors.joining(",")),
                programSizes.stream().map(String::valueOf).collect(Collectors.joining(",")));
    }

    /** Returns a name for each node that PMIx takes for a host's. It cuts those at a dot, and cannot read a colon. */
    static Map<String, String> hostNamesOf(List<String> nodePerRank) {
        Map<String, String> names = new LinkedHashMap<>();
        Set<String> taken = new HashSet<>();
        for (String node : new LinkedHashSet<>(nodePerRank)) {
            String plain = node.replaceAll("[^A-Za-z0-9-]", "-").replaceFirst("^(?![A-Za-z])", "node-");
            String name = plain.substring(0, Math.min(plain.length(), 50));
            while (!taken.add(name)) {
                name += "-" + names.size();
            }
            names.put(node, name);
        }
        return names;
    }

    /** Returns false if the command is not one of these. */
    boolean serve(int rank, String command, Map<String, String> words) {
        Request request = new Request(rank, words.getOrDefault("id", ""));
        switch (command) {
            case PmixLines.DATA ->
                texts.computeIfAbsent(rank, _ -> new StringBuilder()).append(words.getOrDefault("value", ""));
            case PmixLines.LAYOUT -> answer(request, "0", layout);
            case PmixLines.FENCE -> fence(request, takeText(rank));
            case PmixLines.GET -> get(request, words.getOrDefault("rank", ""));
            case PmixLines.ANSWER -> {
                Get asked = gets.remove(request.id);
                String data = takeText(rank);
                if (asked != null) {
                    answer(asked.request, words.getOrDefault("rc", "0"), data);
                }
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private String takeText(int rank) {
        return Objects.toString(texts.remove(rank), "");
    }

    private boolean isRank(String word) {
        return word.matches("\\d{1,9}") && Integer.parseInt(word) < nodePerRank.size();
    }

    private void fence(Request request, String text) {
        String[] halves = text.split(";", 2);
        List<String> ranks = List.of(halves[0].split(",", -1));
        if (halves.length < 2
                || !(halves[0].equals(PmixLines.ALL) || ranks.stream().allMatch(this::isRank))) {
            answer(request, "" + NOT_FOUND, "");
            return;
        }
        Map<String, Deque<Arrival>> arrived = fences.computeIfAbsent(halves[0], _ -> new TreeMap<>());
        arrived.computeIfAbsent(nodePerRank.get(request.rank), _ -> new ArrayDeque<>())
                .add(new Arrival(request, halves[1]));
        Stream<String> nodes = halves[0].equals(PmixLines.ALL)
                ? nodePerRank.stream()
                : ranks.stream().map(rank -> nodePerRank.get(Integer.parseInt(rank)));
        if (nodes.allMatch(arrived::containsKey)) {
            List<Arrival> all = arrived.values().stream().map(Deque::remove).toList();
            arrived.values().removeIf(Deque::isEmpty);
            fences.values().removeIf(Map::isEmpty);
            String data = all.stream().map(Arrival::data).collect(Collectors.joining(","));
            all.forEach(each -> answer(each.request, "0", data));
        }
    }

    /** Returns whether a fence has begun that cannot end without the rank. */
    boolean awaits(int rank) {
        return fences.entrySet().stream()
                .anyMatch(fence -> !fence.getValue().containsKey(nodePerRank.get(rank))
                        && (fence.getKey().equals(PmixLines.ALL)
                                || ("," + fence.getKey() + ",").contains("," + rank + ",")));
    }

    private void get(Request request, String owner) {
        if (!isRank(owner) || gone.contains(Integer.parseInt(owner))) {
            answer(request, "" + NOT_FOUND, "");
            return;
        }
        Get get = new Get(request, Integer.parseInt(owner));
        String id = Long.toString(++lastGet);
        gets.put(id, get);
        if (present.contains(get.owner)) {
            pass(id, get);
        }
    }

    private void pass(String id, Get get) {
        send(get.owner, PmixLines.GET + " id=" + id, "");
    }

    void arrived(int rank) {
        present.add(rank);
        gone.remove(rank);
        gets.forEach((id, get) -> {
            if (get.owner == rank) {
                pass(id, get);
            }
        });
    }

    void left(int rank) {
        present.remove(rank);
        gone.add(rank);
        gets.values().stream().filter(get -> get.owner == rank).forEach(get -> answer(get.request, "" + NOT_FOUND, ""));
        gets.values().removeIf(get -> get.owner == rank);
    }

    private void answer(Request request, String status, String text) {
        send(request.rank, PmixLines.ANSWER + " id=" + request.id + " rc=" + status, text);
    }

    private void send(int rank, String command, String text) {
        PmixLines.of(command, text).stream()
                .gather(Gatherers.windowFixed(LINES_AT_ONCE))
                .forEach(lines -> answers.accept(rank, String.join("", lines)));
    }
}
