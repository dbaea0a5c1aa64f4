package dev.troupe.internal.listing;

import java.util.List;

/**
 * The rows of one kind.
 *
 * @param silent the jobs and nodes that did not answer, whose rows are missing
 * @param stores given with objects alone
 */
public record Listing(List<? extends Row> rows, List<String> silent, List<Store> stores) {
    public record Store(String node, long capacity, long memory, long spilled) {}

    Listing(List<? extends Row> rows, List<String> silent) {
        this(rows, silent, List.of());
    }
}
