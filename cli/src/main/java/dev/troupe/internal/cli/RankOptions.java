package dev.troupe.internal.cli;

import dev.troupe.internal.ranks.Host;
import dev.troupe.internal.ranks.Hostfile;
import dev.troupe.internal.ranks.RankMapping;
import dev.troupe.internal.wire.ProcessCall;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

final class RankOptions {
    private static final Pattern CPUS = Pattern.compile("(?i)(?<=[:,])pe=([1-9]\\d{0,3})(?=[:,]|$)");

    @Option(
            names = {"--hostfile", "-hostfile", "--machinefile", "-machinefile"},
            paramLabel = "FILE",
            description = "A file of nodes, such as 'a slots=4' on each line.")
    private List<Path> hostfiles = new ArrayList<>();

    @Option(
            names = {"--map-by", "-map-by"},
            paramLabel = "HOW",
            description =
                    "slot (the default), node or ppr:N:node, and then any of :OVERSUBSCRIBE, :NOLOCAL and :PE=N, for N cores a rank.")
    private List<String> mapBys = new ArrayList<>();

    @Option(
            names = {"--rank-by", "-rank-by"},
            paramLabel = "HOW",
            description = "Number the ranks by slot or by node. Default: as they are mapped.")
    private @Nullable String rankBy;

    @Option(
            names = {"-N", "-npernode", "--npernode", "-ppn"},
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

    @Option(
            names = {"--rankfile", "-rankfile", "--rf", "-rf"},
            paramLabel = "FILE",
            description = "A file with a line such as 'rank 0=a slot=0-1' for each rank.")
    private List<Path> rankfiles = new ArrayList<>();

    @Option(
            names = {"--bind-to", "-bind-to"},
            paramLabel = "core|none",
            description = "Gives each rank cores of its own. Default: none, but core with :PE=N or a rankfile.")
    private @Nullable String bindTo;

    /** Returns whether an option says where the ranks go. */
    boolean isGiven() {
        return !(hostfiles.isEmpty() && mapBys.isEmpty() && rankfiles.isEmpty())
                || rankBy != null
                || bindTo != null
                || perNode != null
                || onePerNode;
    }

    /** Reads the files, if there are any, before anything slow is done. What they name is resolved later. */
    Function<Predicate<String>, List<Host>> hosts(List<ProgramOptions> programs) {
        Path hostfile = hostfiles.isEmpty() ? null : hostfiles.getFirst();
        String text = hostfile == null ? null : Hostfile.textOf(hostfile);
        BiFunction<ProgramOptions, Predicate<String>, List<Host>> own = (program, isNode) -> {
            if (text == null) {
                return program.hosts.isEmpty() ? List.of() : Host.alone(program.hosts, isNode);
            }
            List<Host> listed = Hostfile.parse(String.valueOf(hostfile), text, isNode);
            return program.hosts.isEmpty() ? listed : Host.within(listed, program.hosts, isNode);
        };
        if (!rankfiles.isEmpty()) {
            return isNode -> within(
                    Hostfile.parse(rankfiles.getFirst().toString(), rankLines(), isNode),
                    own.apply(programs.getFirst(), isNode));
        }
        return isNode -> haveOwnHosts(programs)
                ? placed(programs, program -> own.apply(program, isNode))
                : own.apply(programs.getFirst(), isNode);
    }

    private @Nullable String rankLines;

    /** It is read once, as it may be a pipe. */
    private String rankLines() {
        rankLines = rankLines == null ? Hostfile.textOf(rankfiles.getFirst()) : rankLines;
        return rankLines;
    }

    private static List<Host> within(List<Host> ranked, List<Host> allowed) {
        Set<String> names = allowed.stream().map(Host::name).collect(Collectors.toSet());
        return Host.without(ranked, name -> !names.isEmpty() && !names.contains(name), "--host or --hostfile");
    }

    private static boolean haveOwnHosts(List<ProgramOptions> programs) {
        return programs.stream().skip(1).anyMatch(program -> !program.hosts.isEmpty());
    }

    /** Maps each program on its own hosts, and returns the outcome as rank lines would give it. */
    private List<Host> placed(List<ProgramOptions> programs, Function<ProgramOptions, List<Host>> hosts) {
        Map<String, List<Integer>> ranksOn = new LinkedHashMap<>();
        int rank = 0;
        for (ProgramOptions program : programs) {
            int count = Objects.requireNonNullElse(program.ranks, 1);
            for (String host : mapping(count)
                    .map(hosts.apply(program).stream()
                            .map(each -> each.withSlots(each.slotsOr(count)))
                            .toList())) {
                ranksOn.computeIfAbsent(host, _ -> new ArrayList<>()).add(rank++);
            }
        }
        return ranksOn.entrySet().stream()
                .map(host -> new Host(host.getKey(), host.getValue().size(), null, host.getValue()))
                .toList();
    }

    /** While the nodes are not known, a word may yet turn out to be the default name of one. */
    static boolean mayBeAnAddress(String word) {
        return word.matches("([^\\[\\]]+|\\[.*:.*]):\\d{4,5}");
    }

    /** Throws {@link IllegalArgumentException} for a usage error. */
    RankMapping mapping(List<ProgramOptions> programs) {
        checkOnce("--hostfile", hostfiles);
        checkOnce("--map-by", mapBys);
        checkOnce("--rankfile", rankfiles);
        programs.stream().flatMap(program -> Stream.ofNullable(program.ranks)).forEach(RankOptions::checkCount);
        if (programs.size() == 1) {
            return mapping(programs.getFirst().ranks);
        }
        RankMapping all = mapping(programs.stream()
                .mapToInt(program -> Objects.requireNonNullElse(program.ranks, 1))
                .sum());
        if (all.perNode() > 0 && programs.stream().anyMatch(program -> program.ranks == null)) {
            throw new IllegalArgumentException("With ranks for each node, each of several programs needs its -n");
        } else if (haveOwnHosts(programs)
                && (!rankfiles.isEmpty() || programs.stream().anyMatch(program -> program.hosts.isEmpty()))) {
            throw new IllegalArgumentException(
                    "Give --host to the first program alone, for all, or else to each, and with no rankfile");
        }
        return haveOwnHosts(programs)
                ? new RankMapping(all.ranks(), 0, false, false, all.oversubscribe(), all.noLocal())
                : all;
    }

    /** Returns the CPUs of each rank. */
    int cpus() {
        List<Integer> counts = mapBys.stream()
                .flatMap(mapBy -> CPUS.matcher(mapBy).results())
                .map(found -> Integer.valueOf(found.group(1)))
                .distinct()
                .toList();
        checkOnce(":PE", counts);
        return counts.isEmpty() ? 1 : counts.getFirst();
    }

    IntFunction<ProcessCall.@Nullable Binding> bindings() {
        if (bindTo != null && !bindTo.matches("(?i)core|none")) {
            throw new IllegalArgumentException("--bind-to takes core or none, so '" + bindTo + "' is not supported");
        }

        Map<Integer, String> named = rankfiles.isEmpty()
                ? Map.of()
                : Hostfile.coresOfRanks(rankfiles.getFirst().toString(), rankLines(), RankOptions::mayBeAnAddress);
        boolean binds = bindTo != null || mapBys.stream().anyMatch(CPUS.asPredicate());
        if (binds
                && !named.isEmpty()
                && !"none".equalsIgnoreCase(bindTo)
                && Hostfile.parse(rankfiles.getFirst().toString(), rankLines(), RankOptions::mayBeAnAddress).stream()
                        .anyMatch(host -> !named.keySet().containsAll(host.ranks()))) {
            throw new IllegalArgumentException(
                    "To bind all ranks, give slot= on every line of the rankfile, or on none");
        }
        int cpus = cpus();
        return rank -> "none".equalsIgnoreCase(bindTo) || !(binds || named.containsKey(rank))
                ? null
                : new ProcessCall.Binding(cpus, named.get(rank));
    }

    private RankMapping mapping(@Nullable Integer ranks) {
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
            if (!List.of("", "oversubscribe", "nooversubscribe", "nolocal").contains(word)
                    && !CPUS.matcher(":" + word).find()) {
                throw new IllegalArgumentException("--map-by takes :OVERSUBSCRIBE, :NOLOCAL and :PE=N, so ':"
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
