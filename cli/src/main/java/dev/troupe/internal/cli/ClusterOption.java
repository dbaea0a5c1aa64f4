package dev.troupe.internal.cli;

import dev.troupe.Resources;
import dev.troupe.internal.connect.Addresses;
import java.math.BigDecimal;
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
