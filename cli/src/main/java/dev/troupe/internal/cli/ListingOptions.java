package dev.troupe.internal.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What every command that asks a running cluster has: which cluster, and whether to print JSON. */
final class ListingOptions {
    @Mixin
    private ClusterOption cluster = new ClusterOption();

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    String cluster() {
        return cluster.addresses();
    }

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
