package dev.troupe.internal.cli;

import dev.troupe.internal.ranks.Host;
import dev.troupe.internal.ranks.Hostfile;
import dev.troupe.internal.ranks.RankMapping;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

final class RankOptions {
    @Option(
            names = {"-n", "-np", "--np", "--n", "-c"},
            paramLabel = "N",
            description = "How many ranks to start. Default: one for each slot.")
    private @Nullable Integer ranks;

    @Option(
            names = {"--host", "-host", "-H"},
            paramLabel = "NODE[:N],...",
            description = "The nodes to use. Each mention is one slot, or N.")
    private List<String> hosts = new ArrayList<>();

    @Option(
            names = {"--hostfile", "-hostfile", "--machinefile", "-machinefile"},
            paramLabel = "FILE",
            description = "A file of nodes, such as 'a slots=4' on each line.")
    private List<Path> hostfiles = new ArrayList<>();

    @Option(
            names = {"--map-by", "-map-by"},
            paramLabel = "HOW",
            description = "slot (the default), node or ppr:N:node, and then any of :OVERSUBSCRIBE and :NOLOCAL.")
    private List<String> mapBys = new ArrayList<>();

    @Option(
            names = {"--rank-by", "-rank-by"},
            paramLabel = "HOW",
            description = "Number the ranks by slot or by node. Default: as they are mapped.")
    private @Nullable String rankBy;

    @Option(
            names = {"-N", "-npernode", "--npernode"},
            paramLabel = "N",
            description = "The same as --map-by ppr:N:node.")
    private @Nullable Integer perNode;

    @Option(
            names = {"--pernode", "-pernode"},
            description = "The same as -N 1.")
    private boolean onePerNode;

    @Option(
            names = {"--nolocal", "-nolocal"},
            description = "Leave out this machine's node.")
    private boolean noLocal;

    @Option(
            names = {"--oversubscribe", "-oversubscribe"},
            description = "Allow more ranks than slots.")
    private boolean oversubscribe;

    boolean namesHosts() {
        return !hostfiles.isEmpty() || !hosts.isEmpty();
    }

    /** Reads the hostfile, if there is one, before anything slow is done. What it names is resolved later. */
    Function<Predicate<String>, List<Host>> hosts() {
        Path hostfile = hostfiles.isEmpty() ? null : hostfiles.getFirst();
        String text = hostfile == null ? null : Hostfile.textOf(hostfile);
        Function<Predicate<String>, List<Host>> parse = isNode -> {
            if (text == null) {
                return hosts.isEmpty() ? List.of() : Host.alone(hosts, isNode);
            }
            List<Host> listed = Hostfile.parse(String.valueOf(hostfile), text, isNode);
            return hosts.isEmpty() ? listed : Host.within(listed, hosts, isNode);
        };
        var _ = parse.apply(RankOptions::mayBeAnAddress);
        return parse;
    }

    /** While the nodes are not known, a word may yet turn out to be the default name of one. */
    static boolean mayBeAnAddress(String word) {
        return word.matches("([^\\[\\]]+|\\[.*:.*]):\\d{4,5}");
    }

    /** Throws {@link IllegalArgumentException} for a usage error. */
    RankMapping mapping() {
        checkOnce("--hostfile", hostfiles);
        checkOnce("--map-by", mapBys);
        String mapBy = mapBys.isEmpty() ? "" : mapBys.getFirst();
        Deque<String> words =
                new ArrayDeque<>(List.of(mapBy.toLowerCase(Locale.ROOT).split("[:,]", -1)));
        String policy = words.removeFirst();
        List<Integer> counts = new ArrayList<>();
        if (policy.equals("ppr") && mapBy.matches("(?i)ppr:\\d{1,9}:node([:,].*)?")) {
            counts.add(Integer.parseInt(words.removeFirst()));
            words.removeFirst();
        } else if (!List.of("", "slot", "node").contains(policy)) {
            throw new IllegalArgumentException(
                    "--map-by takes slot, node or ppr:N:node, so '" + mapBy + "' is not supported");
        }
        for (String word : words) {
            if (!List.of("", "oversubscribe", "nooversubscribe", "nolocal").contains(word)) {
                throw new IllegalArgumentException("--map-by takes :OVERSUBSCRIBE and :NOLOCAL, so ':"
                        + word.toUpperCase(Locale.ROOT) + "' is not supported");
            }
        }
        boolean beyond = oversubscribe || words.contains("oversubscribe");
        if (beyond && words.contains("nooversubscribe")) {
            throw new IllegalArgumentException("--map-by says :NOOVERSUBSCRIBE, and oversubscribing is asked for too");
        }
        Stream.concat(Stream.ofNullable(perNode), onePerNode ? Stream.of(1) : Stream.empty())
                .forEach(counts::add);
        if (counts.stream().distinct().count() > 1) {
            throw new IllegalArgumentException("The ranks for each node are given as " + counts + "; give one number");
        }
        Stream.concat(Stream.ofNullable(ranks), counts.stream()).forEach(RankOptions::checkCount);
        String numbering = rankBy == null ? (policy.equals("node") ? "node" : "slot") : rankBy.toLowerCase(Locale.ROOT);
        if (!List.of("slot", "node").contains(numbering)) {
            throw new IllegalArgumentException("--rank-by takes slot or node, so '" + rankBy + "' is not supported");
        }
        return new RankMapping(
                ranks,
                counts.isEmpty() ? 0 : counts.getFirst(),
                policy.equals("node"),
                numbering.equals("node"),
                beyond,
                noLocal || words.contains("nolocal"));
    }

    private static void checkOnce(String option, List<?> values) {
        if (values.stream().distinct().count() > 1) {
            throw new IllegalArgumentException(option + " is given as " + values + "; give it once");
        }
    }

    private static void checkCount(int count) {
        if (count < 1 || count > RankMapping.MOST_RANKS) {
            throw new IllegalArgumentException(
                    "A number of ranks is from 1 to " + RankMapping.MOST_RANKS + ", unlike " + count);
        }
    }
}
