package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.Cluster;
import dev.troupe.NodeInfo;
import dev.troupe.Ref;
import dev.troupe.TaskFailedException;
import dev.troupe.TroupeException;
import dev.troupe.internal.command.CredentialsTask;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes a running cluster through the steps of a replacement. A task on each node reads and writes that node's file, which
 * the node follows. All state is in those files, so a run that was cut off is finished by the next.
 */
final class CredentialsReplacement {
    /** A kubelet takes a minute or two to update a Secret's file. */
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private static final Duration PAUSE = Duration.ofMillis(500);
    private static final String AGAIN = "; the cluster goes on, and this command can be run again";

    private final Cluster cluster;
    private final Path own;
    private final @Nullable CredentialsSecret secret;

    CredentialsReplacement(Cluster cluster, Path own, @Nullable CredentialsSecret secret) {
        this.cluster = cluster;
        this.own = own;
        this.secret = secret;
    }

    void run() throws InterruptedException {
        Credentials step = furthest();
        if (!CredentialsFile.read(own).areBeingReplaced()) {
            try {
                // They may be those of another cluster too.
                System.err.println("troupe: the earlier credentials are kept in " + CredentialsFile.keep(own));
            } catch (IOException e) {
                throw new CommandException(
                        "cannot write beside " + own + ", which is to be replaced too"
                                + (secret == null
                                        ? "; for a cluster on Kubernetes, run this outside it with --secret"
                                        : ""),
                        e);
            }
        }
        // Also where nothing is under way, as a run may have been cut off in its last step.
        spread(step);
        do {
            step = step.nextStep();
            spread(step);
        } while (step.areBeingReplaced());
    }

    /** Returns the latest step that any file has, having checked that it continues all the others. */
    private Credentials furthest() throws InterruptedException {
        List<Credentials> found = new ArrayList<>(askAll(null, _ -> true, _ -> true));
        found.add(Credentials.parse(CredentialsFile.read(own).export(), own.toString()));
        if (secret != null) {
            found.add(secret.read());
        }
        Credentials latest = found.stream()
                .reduce((one, other) -> other.areAfter(one) ? other : one)
                .orElseThrow();
        found.forEach(each -> {
            var _ = hasReached(each, latest);
        });
        return latest;
    }

    private static boolean hasReached(Credentials found, Credentials step) {
        if (step.areAfter(found)) {
            return false;
        } else if (found.export().equals(step.export())) {
            return true;
        }
        throw new CommandException(
                found + " do not go with " + step + ": one is of another cluster, or somebody else is replacing them");
    }

    private void spread(Credentials step) throws InterruptedException {
        Predicate<Credentials> done = found -> hasReached(found, step);
        if (secret == null) {
            // Of two runs at once, the one that comes second to this node stops before it has changed any.
            String first = cluster.nodes().stream()
                    .map(NodeInfo::name)
                    .sorted()
                    .findFirst()
                    .orElse("");
            var _ = askAll(step.export(), first::equals, done);
        } else if (!done.test(secret.read())) {
            secret.write(step);
        }
        var _ = askAll(secret == null ? step.export() : null, _ -> true, done);
        CredentialsFile.advance(own, step);
    }

    /** Asks the chosen nodes until each one's answer will do, also those that join meanwhile, and none that have gone. */
    private List<Credentials> askAll(@Nullable String step, Predicate<String> chosen, Predicate<Credentials> willDo)
            throws InterruptedException {
        Map<String, Credentials> answers = new LinkedHashMap<>();
        Map<String, Ref<String>> asked = new HashMap<>();
        Map<String, String> troubles = new HashMap<>();
        long began = System.nanoTime();
        try {
            while (true) {
                List<NodeInfo> left = cluster.nodes().stream()
                        .filter(node -> chosen.test(node.name()) && !answers.containsKey(node.id()))
                        .toList();
                if (left.isEmpty()) {
                    return List.copyOf(answers.values());
                } else if (System.nanoTime() - began > PATIENCE.toNanos()) {
                    NodeInfo late = left.getFirst();
                    throw new CommandException(
                            "node " + late.name() + " " + troubles.getOrDefault(late.id(), "does not answer") + AGAIN);
                }
                List<Ref<String>> refs = left.stream()
                        .map(node -> asked.computeIfAbsent(
                                node.id(),
                                _ -> cluster.task()
                                        .onNode(node.name())
                                        .cpus(0)
                                        .named("credentials")
                                        .submit(new CredentialsTask(step))))
                        .toList();
                var _ = Ref.await(refs, refs.size(), PAUSE);
                boolean again = false;
                for (NodeInfo node : left) {
                    Ref<String> ref = requireNonNull(asked.get(node.id()));
                    if (ref.isDone()) {
                        asked.remove(node.id());
                        try {
                            Credentials found = Credentials.parse(ref.get(), "the file of node " + node.name());
                            if (willDo.test(found)) {
                                answers.put(node.id(), found);
                            }
                            troubles.put(node.id(), "does not get the new credentials");
                        } catch (TaskFailedException e) {
                            throw new CommandException(
                                    "on node " + node.name() + ": "
                                            + requireNonNullElse(e.getCause(), e)
                                                    .getMessage() + AGAIN,
                                    e);
                        } catch (TroupeException e) {
                            // It may be on its way out.
                            troubles.put(node.id(), "cannot be asked: " + e.getMessage());
                        }
                        again |= !answers.containsKey(node.id());
                    }
                }
                if (again) {
                    Thread.sleep(PAUSE);
                }
            }
        } finally {
            asked.values().forEach(Ref::cancel);
        }
    }
}
