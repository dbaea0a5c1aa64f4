package dev.troupe.internal.cli;

import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.Resources;
import dev.troupe.internal.connect.Addresses;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

final class ClusterOption {
    private static final String DEFAULT = "127.0.0.1:" + Addresses.DEFAULT_PORT;

    @Option(
            names = "--cluster",
            paramLabel = "HOST:PORT[,...]",
            description = "The cluster. Default: TROUPE_CLUSTER, else the one that is up, else " + DEFAULT + ".")
    private @Nullable String cluster;

    /** Checks the options of a command that may run an embedded cluster, and gives such a cluster its CPUs. */
    static void allowEmbedded(@Nullable String cluster, @Nullable Double cpus) {
        if (cluster != null && cluster.isBlank()) {
            throw new UsageException("Invalid value for option '--cluster': it is empty");
        }
        if (cpus != null) {
            System.setProperty(
                    "troupe.cpus",
                    BigDecimal.valueOf(checkCpus(cpus)).stripTrailingZeros().toPlainString());
        }
    }

    /** Opens a job that runs only programs, on the given cluster or the default one. */
    static Cluster openWithoutCode(@Nullable String cluster, String... jvmOptions) {
        ClusterBuilder builder = Cluster.builder().classPath(List.of()).jvmOptions(jvmOptions);
        return (cluster == null ? builder : builder.address(cluster)).open();
    }

    /** Returns the addresses for {@code --detach}. */
    static String toDetachTo(@Nullable String cluster) {
        String addresses =
                Optional.ofNullable(cluster).or(Addresses::configured).orElse(Addresses.LOCAL);
        if (addresses.strip().equals(Addresses.LOCAL)) {
            throw new CommandException(
                    "--detach needs a cluster that outlives this command; start one with 'troupe up', or give --cluster HOST:PORT");
        }
        return addresses;
    }

    static double checkCpus(double cpus) {
        try {
            return Resources.cpus(cpus).get("CPU");
        } catch (IllegalArgumentException e) {
            throw new UsageException("Invalid value for option '--cpus': " + e.getMessage());
        }
    }

    String addresses() {
        String named = cluster == null ? Addresses.configured().orElse(DEFAULT) : cluster;
        if (named.strip().equals(Addresses.LOCAL)) {
            throw new CommandException(
                    "an embedded cluster lives inside its program, and cannot be asked; give --cluster HOST:PORT");
        }
        return named;
    }
}
