package dev.troupe.internal.cli;

import dev.troupe.TroupeException;
import dev.troupe.internal.connect.OwedCalls;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.home.RentedHead;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "down",
        description = {
            "Stops the cluster that 'troupe up' started, and every node that it launched.",
            "Its jobs' logs and results, and its detached actors' saved states, stay for the next 'troupe up',",
            "which goes on with its durable jobs. A head on a cloud's machine is deleted with all that: only",
            "its submitted jobs' logs and folders are copied, to TROUPE_HOME/rescued. If entities or",
            "actors would be lost, that needs --force."
        })
final class DownCommand implements Callable<Integer> {
    static final Duration USUAL_DEADLINE = Duration.ofSeconds(30);

    @Option(
            names = "--force",
            description =
                    "Go on even if a detached actor's state cannot be saved, or some nodes cannot be stopped, as when a host has gone for good.")
    private boolean force;

    @Option(
            names = "--deadline",
            paramLabel = "TIME",
            converter = DrainCommand.Time.class,
            description = "How long detached actors have to finish their calls and save. Default: 30s.")
    private Duration deadline = USUAL_DEADLINE;

    @Override
    public Integer call() throws InterruptedException {
        try (RecordedCluster cluster = RecordedCluster.lock()) {
            RentedCluster rented = new RentedCluster();
            Optional<RentedHead> rentedHead = rented.head();
            if (rentedHead.isPresent()) {
                rented.stop(rentedHead.get(), deadline, force);
                return 0;
            }
            Optional<BackgroundNode> recorded = cluster.head();
            if (recorded.isEmpty()) {
                System.err.println("troupe: no cluster is up");
                return 0;
            }
            BackgroundNode head = force ? recorded.get() : cluster.reviveToStop(recorded.get());
            saveWork(head, deadline, force);
            int nodes = 0;
            try {
                nodes = cluster.stop(head);
            } catch (IOException | IllegalArgumentException e) {
                if (!force) {
                    throw new CommandException(
                            "nodes may still be running, so run 'troupe down' again, or with --force to forget them: "
                                    + e.getMessage(),
                            e);
                }
                cluster.forget(head);
                System.err.println("troupe: warning: nodes may still be running, until they have been ten minutes"
                        + " without a head: " + e.getMessage());
            }
            System.out.println("stopped " + head.address()
                    + (nodes == 0 ? "" : " and " + nodes + " launched node" + (nodes == 1 ? "" : "s")));
            return 0;
        } catch (IOException e) {
            throw new CommandException("nodes may still be running, so run 'troupe down' again: " + e.getMessage(), e);
        }
    }

    private static void tellDurableJobs(String address, SubmissionRequest order) throws InterruptedException {
        try (SubmissionClient line = SubmissionClient.open(address)) {
            var _ = line.ask(order);
        } catch (IOException | TroupeException _) {
            // Their drivers end with a head that does not answer.
        }
    }

    static void saveWork(BackgroundNode head, Duration deadline, boolean force) throws InterruptedException {
        if (head.process().isAlive()) {
            saveWork(head.address(), deadline, force);
        }
    }

    /** Unless it is forced, this throws and leaves the cluster running if a state would be lost. */
    static void saveWork(String address, Duration deadline, boolean force) throws InterruptedException {
        // This comes first, or a driver could take the end of a detached actor for a failure of its own.
        tellDurableJobs(address, new SubmissionRequest.Suspend());
        String refusal = saveActors(address, deadline, force);
        if (refusal != null && force) {
            System.err.println("troupe: warning: " + refusal);
        } else if (refusal != null) {
            tellDurableJobs(address, new SubmissionRequest.Unsuspend());
            throw stateAtRisk(refusal);
        }
    }

    static CommandException stateAtRisk(String why) {
        return new CommandException(
                "nothing is stopped, as detached actors could lose their state; 'troupe down --force' gives that up: "
                        + why);
    }

    /** Returns why they have not been saved, or null if they have. */
    private static @Nullable String saveActors(String address, Duration deadline, boolean force)
            throws InterruptedException {
        try {
            OwedCalls.await(() -> QueryClient.kinds(Home.directory(), address));
            QueryResult.Drained stop = QueryClient.stopDetachedActors(address, deadline, force);
            stop.killed().forEach(lost -> System.err.println("troupe: warning: " + lost + " is not saved, and ends"));
            return stop.refusal();
        } catch (TroupeException e) {
            return "no detached actor can be saved: " + e.getMessage();
        }
    }
}
