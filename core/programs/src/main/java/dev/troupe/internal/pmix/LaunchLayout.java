package dev.troupe.internal.pmix;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where a launch's ranks are, as {@link PmixLines#LAYOUT} gives it, and as libpmix wants to be told. */
record LaunchLayout(List<String> hosts, List<Integer> hostOfRank, List<Integer> programSizes) {
    static LaunchLayout parse(String text) {
        List<List<String>> lists = Stream.of(text.split(";", -1))
                .map(list -> List.of(list.split(",", -1)))
                .toList();
        return new LaunchLayout(
                lists.get(0),
                lists.get(1).stream().map(Integer::valueOf).toList(),
                lists.get(2).stream().map(Integer::valueOf).toList());
    }

    String hostOf(int rank) {
        return hosts.get(hostOfRank.get(rank));
    }

    /** Returns the ranks of the node that has this one. */
    List<Integer> beside(int rank) {
        return on(hostOfRank.get(rank));
    }

    private List<Integer> on(int host) {
        return IntStream.range(0, hostOfRank.size())
                .filter(rank -> hostOfRank.get(rank) == host)
                .boxed()
                .toList();
    }

    private static String listOf(List<Integer> ranks) {
        return ranks.stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    /** Describes the launch for the node of the given rank. The keys are those of the PMIx standard. */
    InfoList describe(PmixLibrary library, String namespace, int local, String folder) throws IOException {
        int size = hostOfRank.size();
        List<Integer> neighbours = beside(local);
        String ranksByHost = IntStream.range(0, hosts.size())
                .mapToObj(host -> listOf(on(host)))
                .collect(Collectors.joining(";"));
        InfoList job = new InfoList(library)
                .text("pmix.jobid", namespace)
                .count("pmix.univ.size", size)
                .count("pmix.job.size", size)
                .count("pmix.max.size", size)
                .count("pmix.job.napps", programSizes.size())
                .count("pmix.num.nodes", hosts.size())
                .compact("pmix.nmap", "PMIx_generate_regex", String.join(",", hosts))
                .compact("pmix.pmap", "PMIx_generate_ppn", ranksByHost)
                .count("pmix.local.size", neighbours.size())
                .count("pmix.node.size", neighbours.size())
                .text("pmix.lpeers", listOf(neighbours))
                .rank("pmix.lldr", neighbours.getFirst())
                .flag("pmix.ndosub", neighbours.size() > Runtime.getRuntime().availableProcessors())
                .text("pmix.tmpdir", folder)
                .text("pmix.nsdir", folder)
                .flag("pmix.tdir.rmclean", true);
        int[] ranksOn = new int[hosts.size()];
        for (int program = 0, first = 0; program < programSizes.size(); first += programSizes.get(program++)) {
            job.nest(
                    "pmix.app.arr",
                    new InfoList(library)
                            .count("pmix.appnum", program)
                            .count("pmix.app.size", programSizes.get(program))
                            .rank("pmix.aldr", first));
            for (int rank = first; rank < first + programSizes.get(program); rank++) {
                int place = ranksOn[hostOfRank.get(rank)]++;
                job.nest(
                        "pmix.pdata",
                        new InfoList(library)
                                .rank("pmix.rank", rank)
                                .rank("pmix.grank", rank)
                                .rank("pmix.apprank", rank - first)
                                .count("pmix.appnum", program)
                                .small("pmix.lrank", place)
                                .small("pmix.nrank", place)
                                .count("pmix.nodeid", hostOfRank.get(rank))
                                .text("pmix.hname", hostOf(rank)));
            }
        }
        return job;
    }
}
