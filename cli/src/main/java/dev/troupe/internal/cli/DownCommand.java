package dev.troupe.internal.cli;

import dev.troupe.internal.home.Background;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** Stops the cluster that {@code troupe up} recorded. */
@Command(name = "down", description = "Stops the cluster that 'troupe up' started, and every node that it launched.")
final class DownCommand implements Callable<Integer> {
    @Override
    public Integer call() throws InterruptedException {
        try (RecordedCluster cluster = RecordedCluster.lock()) {
            Optional<Background> head = cluster.head();
            if (head.isEmpty()) {
                System.err.println("troupe: no cluster is up");
                return 0;
            }
            int nodes = cluster.stop(head.get());
            System.out.println("stopped " + head.get().address()
                    + (nodes == 0 ? "" : " and " + nodes + " launched node" + (nodes == 1 ? "" : "s")));
            return 0;
        } catch (IOException e) {
            throw new CommandException("nodes may still be running, so run 'troupe down' again: " + e.getMessage(), e);
        }
    }
}
