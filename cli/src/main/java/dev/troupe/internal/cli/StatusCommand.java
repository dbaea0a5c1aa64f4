package dev.troupe.internal.cli;

import dev.troupe.internal.listing.Status;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "status",
        description = "Shows a cluster's nodes, what keeps each busy, and the work that waits for resources.")
final class StatusCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    @Override
    public void run() {
        Status status = Status.of(options.cluster());
        options.print(status, () -> ListingTables.of(status));
    }
}
