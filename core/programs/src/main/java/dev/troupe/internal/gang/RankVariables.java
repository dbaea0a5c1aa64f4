package dev.troupe.internal.gang;

import dev.troupe.internal.wire.PmixLines;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The variables that tell a rank its place, under our names and those of the launchers of MPICH and Open MPI. */
final class RankVariables {
    private final List<String> nodePerRank;
    private final int pmiId;
    private final int[] localRanks;
    private final Map<String, Integer> localSizes = new HashMap<>();
    private final Map<String, String> hostNames;

    RankVariables(List<String> nodePerRank, int pmiId) {
        this.nodePerRank = nodePerRank;
        this.pmiId = pmiId;
        localRanks = nodePerRank.stream()
                .mapToInt(node -> localSizes.merge(node, 1, Integer::sum) - 1)
                .toArray();
        hostNames = PmixExchange.hostNamesOf(nodePerRank);
    }

    /** A sole rank needs no server, and so may be an {@code mpirun} of its own. */
    boolean offersPmix() {
        return nodePerRank.size() > 1;
    }

    Map<String, String> of(int rank, Map<String, String> given) {
        Map<String, String> env = new TreeMap<>(given);
        String node = nodePerRank.get(rank);
        env.put("TROUPE_NODE", node);
        put(env, rank, "TROUPE_RANK", "PMI_RANK");
        put(env, nodePerRank.size(), "TROUPE_SIZE", "PMI_SIZE");
        put(env, localRanks[rank], "TROUPE_LOCAL_RANK", "MPI_LOCALRANKID");
        put(env, localSizes.getOrDefault(node, 0), "MPI_LOCALNRANKS");
        if (offersPmix()) {
            put(env, rank, "PMIX_RANK", "OMPI_COMM_WORLD_RANK");
            put(env, nodePerRank.size(), "OMPI_COMM_WORLD_SIZE");
            put(env, localRanks[rank], "OMPI_COMM_WORLD_LOCAL_RANK");
            put(env, localSizes.getOrDefault(node, 0), "OMPI_COMM_WORLD_LOCAL_SIZE");
            env.put("PMIX_NAMESPACE", PmixLines.namespaceOf(pmiId));
            env.put("PMIX_HOSTNAME", hostNames.getOrDefault(node, ""));
            // MPICH 5 will not choose between two protocols by itself.
            env.putIfAbsent("MPIR_CVAR_PMI_VERSION", "1");
            // Open MPI 4 takes a rank for a job of its own unless a launcher that it knows has started it.
            env.put("OMPI_MCA_schizo", "^orte,slurm,flux,jsm,alps");
            env.put("OMPI_MCA_ess", "pmi");
        }
        return env;
    }

    private static void put(Map<String, String> env, int value, String... names) {
        Stream.of(names).forEach(name -> env.put(name, Integer.toString(value)));
    }
}
