package dev.troupe.internal.cli;

import dev.troupe.internal.driver.Addresses;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which running cluster a command is for. */
final class ClusterOption {
    private static final String DEFAULT = "127.0.0.1:" + Addresses.DEFAULT_PORT;

    @Option(
            names = "--cluster",
            paramLabel = "HOST:PORT[,...]",
            description = "The cluster. Default: TROUPE_CLUSTER, else the one that is up, else " + DEFAULT + ".")
    private @Nullable String cluster;

    String addresses() {
        String named = cluster == null ? Addresses.configured().orElse(DEFAULT) : cluster;
        if (named.strip().equals(Addresses.LOCAL)) {
            throw new CommandException(
                    "an embedded cluster lives inside its program, and cannot be asked; give --cluster HOST:PORT");
        }
        return named;
    }
}
