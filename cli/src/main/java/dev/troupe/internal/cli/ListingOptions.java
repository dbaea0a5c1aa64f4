package dev.troupe.internal.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.driver.Addresses;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What every command that asks a running cluster has: which cluster, and whether to print JSON. */
final class ListingOptions {
    private static final String DEFAULT = "127.0.0.1:" + Addresses.DEFAULT_PORT;

    @Option(
            names = "--cluster",
            paramLabel = "HOST:PORT[,...]",
            description = "The cluster to ask. Default: TROUPE_CLUSTER, else the one that is up, else " + DEFAULT + ".")
    private @Nullable String cluster;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    String cluster() {
        String named = cluster == null ? Addresses.configured().orElse(DEFAULT) : cluster;
        if (named.strip().equals(Addresses.LOCAL)) {
            throw new CommandException(
                    "an embedded cluster lives inside its program, and cannot be asked; give --cluster HOST:PORT");
        }
        return named;
    }

    static void warnOfSilence(List<String> silent) {
        silent.forEach(who -> System.err.println("troupe: " + who + " did not answer, so the listing is not complete"));
    }

    /** Prints the view as JSON if that was asked for, and otherwise as the given text. */
    void print(Object view, Supplier<String> text) {
        System.out.print(json ? json(view) : text.get());
    }

    static String json(Object view) {
        try {
            return new ObjectMapper().writerWithDefaultPrettyPrinter().writeValueAsString(view) + "\n";
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
