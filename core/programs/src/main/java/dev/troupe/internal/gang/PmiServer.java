package dev.troupe.internal.gang;

import dev.troupe.internal.wire.PmixLines;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Answers the PMI-1 wire protocol, by which MPI ranks find each other: lines of {@code key=value} words. */
final class PmiServer {
    private static final int LONGEST_VALUE = 1024;
    private static final int LONGEST_LINE = 4096;
    private static final long MOST_STORED_BYTES = 256L << 20;
    private static final String SPACE = "kvs_troupe";

    /** What a rank has done that must end the job. */
    record Breach(int rank, int code, String predicate) {}

    private final int size;
    private final BiConsumer<Integer, String> answers;
    private final Map<String, String> store = new HashMap<>();
    private final Map<Integer, StringBuilder> unfinished = new HashMap<>();
    /** The ranks between their init and their finalize. */
    private final Set<Integer> initialized = new HashSet<>();

    /** How often each rank has begun, as it may be a script that runs several MPI programs. */
    private final int[] inits;

    private final List<Integer> programSizes;
    private final PmixExchange pmix;

    private final Set<Integer> inBarrier = new TreeSet<>();
    private final SequencedSet<Integer> ended = new LinkedHashSet<>();
    private long storedBytes;
    private int mostInits;
    private @Nullable Breach breach;

    PmiServer(List<String> nodePerRank, List<Integer> programSizes, BiConsumer<Integer, String> answers) {
        this.programSizes = programSizes;
        pmix = new PmixExchange(nodePerRank, programSizes, answers);
        inits = new int[nodePerRank.size()];
        size = nodePerRank.size();
        this.answers = answers;
        String mapping = mapping(nodePerRank);
        // Without it ranks compare their host names, which is slower but comes to the same.
        if (mapping.length() < LONGEST_VALUE) {
            store.put("PMI_process_mapping", mapping);
        }
    }

    /** Says which ranks share a node, in blocks of (first node, nodes, ranks on each). A reader repeats the blocks. */
    static String mapping(List<String> nodePerRank) {
        Map<String, Integer> numbers = new HashMap<>();
        List<int[]> runs = new ArrayList<>();
        for (String node : nodePerRank.subList(0, period(nodePerRank))) {
            int number = numbers.computeIfAbsent(node, _ -> numbers.size());
            if (!runs.isEmpty() && runs.getLast()[0] == number) {
                runs.getLast()[1]++;
            } else {
                runs.add(new int[] {number, 1});
            }
        }
        StringBuilder text = new StringBuilder("(vector");
        for (int first = 0, count; first < runs.size(); first += count) {
            int[] run = runs.get(first);
            count = 1;
            while (first + count < runs.size()
                    && Arrays.equals(runs.get(first + count), new int[] {run[0] + count, run[1]})) {
                count++;
            }
            text.append(",(" + run[0] + "," + count + "," + run[1] + ")");
        }
        return text + ")";
    }

    private static int period(List<String> nodes) {
        int size = nodes.size();
        return IntStream.range(2, size)
                .filter(length -> !nodes.get(length - 1).equals(nodes.getFirst())
                        && nodes.subList(length, size).equals(nodes.subList(0, size - length)))
                .findFirst()
                .orElse(size);
    }

    /** Returns the first breach, or null if there has been none. */
    @Nullable
    Breach breach() {
        return breach;
    }

    void receive(int rank, byte[] bytes) {
        for (byte each : bytes) {
            StringBuilder line = unfinished.computeIfAbsent(rank, _ -> new StringBuilder());
            if (each == '\n') {
                unfinished.remove(rank);
                serve(rank, PmixLines.wordsOf(line.toString()));
            } else if (line.length() < LONGEST_LINE) {
                line.append((char) (each & 0xff));
            } else {
                breached(rank, 1, "sent a PMI line of more than " + LONGEST_LINE + " bytes");
            }
        }
    }

    private void serve(int rank, Map<String, String> words) {
        String command = words.getOrDefault("cmd", words.getOrDefault("mcmd", ""));
        switch (command) {
            case "initack" ->
                answer(rank, "initack\ncmd=set size=" + size + "\ncmd=set rank=" + rank + "\ncmd=set debug=0");
            case "init" -> {
                boolean known = words.getOrDefault("pmi_version", "1").equals("1");
                initialized.add(rank);
                if (++inits[rank] > mostInits) {
                    mostInits++;
                    checkWaits();
                }
                answer(rank, "response_to_init pmi_version=1 pmi_subversion=1 rc=" + (known ? 0 : -1));
                if (words.containsKey("pmix")) {
                    pmix.arrived(rank);
                }
            }
            case "get_maxes" -> answer(rank, "maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=" + LONGEST_VALUE);
            case "get_appnum" -> answer(rank, "appnum rc=0 appnum=" + programOf(rank));
            case "get_universe_size" -> answer(rank, "universe_size rc=0 size=" + size);
            case "get_my_kvsname" -> answer(rank, "my_kvsname rc=0 kvsname=" + SPACE);
            case "put" -> put(rank, words.getOrDefault("key", ""), words.getOrDefault("value", ""));
            case "get" -> {
                String value = store.get(words.getOrDefault("key", ""));
                answer(
                        rank,
                        "get_result "
                                + (value == null ? "rc=-1 msg=key_not_found" : "rc=0 msg=success value=" + value));
            }
            case "barrier_in" -> barrier(rank);
            case "finalize" -> {
                initialized.remove(rank);
                pmix.left(rank);
                answer(rank, "finalize_ack rc=0");
            }
            case "abort" -> {
                String code = words.getOrDefault("exitcode", "");
                int low = code.matches("-?\\d{1,18}") ? (int) (Long.parseLong(code) & 0xff) : 1;
                breached(rank, code.equals("0") || low != 0 ? low : 1, "called MPI_Abort with code " + code);
            }
            case "publish_name", "unpublish_name", "lookup_name" ->
                answer(rank, command.replace("_name", "_result") + " rc=-1 msg=not_supported");
            case PmixLines.TROUBLE ->
                breached(rank, 1, words.getOrDefault("why", "").replace('\t', ' '));
            default -> {
                if (!pmix.serve(rank, command, words)) {
                    breached(rank, 1, "asked for '" + command + "' over PMI, which Troupe does not serve");
                } else if (command.equals(PmixLines.FENCE)) {
                    checkWaits();
                }
            }
        }
    }

    private int programOf(int rank) {
        int program = 0;
        for (int end = programSizes.getFirst(); end <= rank; end += programSizes.get(program)) {
            program++;
        }
        return program;
    }

    private void put(int rank, String key, String value) {
        storedBytes += 64L + key.length() + value.length();
        if (storedBytes > MOST_STORED_BYTES) {
            answer(rank, "put_result rc=-1 msg=store_full");
        } else {
            store.put(key, value);
            answer(rank, "put_result rc=0 msg=success");
        }
    }

    private void barrier(int rank) {
        inBarrier.add(rank);
        if (inBarrier.size() == size) {
            inBarrier.forEach(each -> answer(each, "barrier_out rc=0"));
            inBarrier.clear();
        }
        if (inBarrier.size() == 1) {
            checkWaits();
        }
    }

    /** A rank has exited, and all that it sent has been received. */
    void ended(int rank) {
        ended.add(rank);
        pmix.left(rank);
        if (initialized.contains(rank)) {
            breached(rank, 1, "exited without calling MPI_Finalize");
        }
        checkWaits();
    }

    /** Ranks on one node wait for each other in shared memory, so there may be no barrier to tell by. */
    private void checkWaits() {
        ended.stream()
                .filter(rank -> !inBarrier.isEmpty()
                        || pmix.awaits(rank)
                        || (!initialized.isEmpty() && inits[rank] < mostInits))
                .findFirst()
                .ifPresent(
                        rank -> breached(rank, 1, "exited without calling MPI_Init, in which other ranks wait for it"));
    }

    private void breached(int rank, int code, String predicate) {
        if (breach == null) {
            breach = new Breach(rank, code, predicate);
        }
    }

    private void answer(int rank, String text) {
        answers.accept(rank, "cmd=" + text + "\n");
    }
}
