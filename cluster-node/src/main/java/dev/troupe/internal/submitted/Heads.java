package dev.troupe.internal.submitted;

import dev.troupe.TroupeException;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The heads of a cluster, each of which keeps the jobs that were submitted to it. */
public final class Heads {
    private Heads() {}

    /** Returns the heads, each with an address that this machine can reach it at. */
    public static Map<String, NodeStatus> of(String cluster) {
        List<NodeStatus> nodes = QueryClient.status(cluster).nodes();
        // The user may reach a head through a tunnel or a service, and not at the address that it gives its nodes.
        Map<NodeId, String> reachedAt = new HashMap<>();
        Addresses.parse(cluster).stream()
                .map(Addresses.HostPort::toString)
                .filter(given ->
                        nodes.stream().noneMatch(node -> node.spec().address().equals(given)))
                .forEach(given -> headAt(given).ifPresent(id -> reachedAt.put(id, given)));
        Map<String, NodeStatus> found = new LinkedHashMap<>();
        nodes.stream()
                .filter(node -> node.spec().head())
                .forEach(head -> found.put(
                        reachedAt.getOrDefault(head.spec().id(), head.spec().address()), head));
        return found;
    }

    /** The same head each time while it answers this machine, as its task cache is its own. */
    public static String pick(String cluster) {
        List<String> fit = of(cluster).entrySet().stream()
                .filter(head -> head.getValue().reachable() && !head.getValue().draining())
                .map(Map.Entry::getKey)
                .toList();
        return fit.stream()
                .filter(head -> fit.size() == 1 || headAt(head).isPresent())
                .findFirst()
                .or(() -> fit.stream().findFirst())
                .orElseThrow(() -> new TroupeException("no head can take a job just now; see 'troupe status'"));
    }

    private static Optional<NodeId> headAt(String address) {
        try (SubmissionClient line = SubmissionClient.open(address)) {
            return Optional.of(((SubmissionRequest.Head) line.ask(new SubmissionRequest.Identify())).node());
        } catch (IOException | TroupeException e) {
            return Optional.empty();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        }
    }
}
